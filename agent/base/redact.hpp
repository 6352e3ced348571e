#pragma once

#include <string>
#include "base/text.hpp"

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

/// With stars for whatever in an address may be a secret: the login, the query and a token in the path.
std::string without_credentials(const std::string& text);
/// The words of a command line that may be secrets, the longest first.
Strings secrets_in(const std::string& command);
/// With a star for each byte of a secret.
std::string without_secrets(std::string text, const Strings& secrets);

}  // namespace gpuvigil
