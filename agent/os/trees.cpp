#include <filesystem>
#include <fstream>

#include "model/paths.hpp"
#include "os/files.hpp"

namespace gpuvigil::os {
namespace {

std::filesystem::path native_path(const std::string& path) { return std::u8string(path.begin(), path.end()); }

}  // namespace

Result<Done> overwrite_file(const std::string& path, std::string_view content) {
  std::ofstream file(native_path(path), std::ios::binary);
  if (file << content << std::flush) return Done{};
  return Error{"cannot write " + path};
}

Result<Done> copy_tree(const std::string& from, const std::string& to) {
  using std::filesystem::copy_options;
  std::error_code error;
  std::filesystem::copy(native_path(from), native_path(to),
                        copy_options::recursive | copy_options::copy_symlinks, error);
  if (error) return Error{"cannot copy " + from + " to " + to + ": " + error.message()};
  return Done{};
}

Result<Done> rename_path(const std::string& from, const std::string& to) {
  std::error_code error;
  std::filesystem::rename(native_path(from), native_path(to), error);
  if (error) return Error{"cannot rename " + from + ": " + error.message()};
  return Done{};
}

void remove_empty_folders(const std::string& path, const std::string& top) {
  std::error_code error;
  for (std::string each = path; paths::is_within(each, top) && !paths::same(each, top) && !error;
       each = paths::parent(each)) {
    if (std::filesystem::is_directory(std::filesystem::symlink_status(native_path(each), error))) {
      std::filesystem::remove(native_path(each), error);
    } else {
      error.clear();
    }
  }
}

}  // namespace gpuvigil::os
