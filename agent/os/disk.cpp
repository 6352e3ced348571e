#include "os/disk.hpp"

#include "base/paths.hpp"
#include "os/system.hpp"

namespace gpuvigil::os {

std::string Disk::text(const std::string& path, size_t limit) {
  const auto file = open(path);
  if (!file) return {};
  // Files under /proc and /sys claim a size that has nothing to do with their content.
  constexpr std::uint64_t page = 4096;
  return file->read(0, std::min<std::uint64_t>(limit, std::max(file->size(), page)));
}

bool fits(std::string_view pattern, std::string_view name, bool is_folder) {
  if (pattern.ends_with('/')) return is_folder && fits(pattern.substr(0, pattern.size() - 1), name, true);
  if (platform() == Platform::Linux) return matches(pattern, name);
  return matches(lower(std::string(pattern)), lower(std::string(name)));
}

std::string Disk::find_program(const std::string& name, const std::string& search_path) {
  for (const std::string& folder : paths::split_list(search_path)) {
    std::string path = paths::join(
        folder, paths::is_windows(folder) && !lower(name).ends_with(".exe") ? name + ".exe" : name);
    if (paths::is_absolute(path) && stat(path).executable()) return path;
  }
  return {};
}

}  // namespace gpuvigil::os
