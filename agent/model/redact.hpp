#pragma once

#include <string>

namespace gpuvigil {

/// Who and where the user is.
struct Identity {
  std::string user;
  std::string home;
  std::string host;
};

/// The text without those, without the names in anyone's home folder or network share, and with only the
/// scheme and path of each URL.
std::string redacted(std::string text, const Identity& identity);

}  // namespace gpuvigil
