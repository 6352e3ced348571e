#pragma once

#include <string>

#include "model/result.hpp"

namespace gpuvigil {

/// Reads one of the user's files for gpuvigil, of at most 1 MiB. One that does not exist is empty.
Result<std::string> read_user_file(const std::string& path);

}  // namespace gpuvigil
