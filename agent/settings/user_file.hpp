#pragma once

#include <string>

#include "messages/result.hpp"

namespace gpuvigil {

/// Reads one of the user's files for gpuvigil, of at most 1 MiB. One that does not exist is empty.
Result<std::string> read_user_file(const std::string& path);

/// Replaces such a file. One that is a link into someone's dotfiles stays a link, even if it leads nowhere
/// yet.
Result<Done> write_user_file(std::string path, const std::string& text);

}  // namespace gpuvigil
