#include "settings/token.hpp"

#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace gpuvigil {

std::string read_token(const Folders& folders) {
  return trim(os::real_disk().text(folders.token_file(), 200));
}

Result<std::string> ensure_token(const Folders& folders) {
  if (std::string token = read_token(folders); !token.empty()) return token;
  auto token = os::random_token();
  if (!token) return token;
  if (const auto saved = os::write_file(folders.token_file(), *token); !saved) return saved.error();
  return token;
}

}  // namespace gpuvigil
