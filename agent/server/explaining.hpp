#pragma once

#include <functional>

#include "server/reply.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

struct Asker {
  bool has_token = false;
  std::function<bool()> is_waiting;  ///< False once the answer is no longer wanted.
};

/// `POST explain`. `environment` is the one that the log is from, or empty. Like the command, it tries the
/// import that failed. Without the token, that has to be one which a sweep would try too.
Reply explain_for_page(const Folders& folders, const std::string& log_bytes, const std::string& environment,
                       const Asker& asker);

}  // namespace gpuvigil
