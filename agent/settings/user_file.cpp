#include "settings/user_file.hpp"

#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace gpuvigil {

Result<std::string> read_user_file(const std::string& path) {
  if (os::real_disk().stat(path).kind == os::FileKind::Absent) return std::string();
  const auto file = os::real_disk().open(path);
  if (!file) return Error{msg("settings.unreadable", {path})};
  if (file->size() > (1U << 20)) return Error{msg("settings.too-large", {path})};
  return file->read(0, file->size());
}

Result<Done> write_user_file(std::string path, const std::string& text) {
  if (const std::string real = os::real_disk().real_path(path); !real.empty()) path = real;
  if (const auto target = os::link_target(path)) path = paths::join(paths::parent(path), *target);
  return os::write_file(path, text);
}

}  // namespace gpuvigil
