#pragma once

#include "server/reply.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

enum class Asker { Anyone, WithToken };

/// `POST explain`. `environment` is the one that the log is from, or empty. Like the command, it tries the
/// import that failed. Without the token, that has to be one which a sweep would try too.
Reply explain_for_page(const Folders& folders, const std::string& log_bytes, const std::string& environment,
                       Asker asker);

}  // namespace gpuvigil
