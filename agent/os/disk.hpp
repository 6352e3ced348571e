#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace gpuvigil::os {

enum class FileKind { Absent, File, Folder, Other };

/// About a path, with symbolic links followed.
struct FileInfo {
  FileKind kind = FileKind::Absent;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::uint64_t identity = 0;  ///< Differs once the path names another file.
  std::uint32_t permissions = 0;

  bool executable() const { return kind == FileKind::File && (permissions & 0111) != 0; }
};

/// Whether a folder's entry fits a pattern with `*` in it. A final `/` asks for folders, not links to them.
/// Case counts as it does on this system.
bool fits(std::string_view pattern, std::string_view name, bool is_folder);

/// One key of Windows' registry. Only its text values are given, by their names in upper case.
struct RegistryKey {
  StringMap values;
  Strings expandable;  ///< The names of those in which %NAME% stands for a variable.
  Strings subkeys;
};

inline bool is_registry_key(std::string_view path) { return path.starts_with("HKEY_"); }

/// An open regular file.
class File {
 public:
  virtual ~File() = default;
  virtual std::uint64_t size() const = 0;
  /// Up to `count` bytes; fewer at the end of the file.
  virtual std::string read(std::uint64_t offset, size_t count) = 0;
};

/// All that a scan may ask of the file system. What cannot be reached seems absent, and `is_denied`
/// tells the two apart.
class Disk {
 public:
  /// No text file that a scan reads may be larger.
  static constexpr size_t text_limit = size_t{16} << 20;

  virtual ~Disk() = default;
  virtual FileInfo stat(const std::string& path) = 0;
  /// The paths of the entries of `folder` that fit `pattern` (see `fits`), sorted.
  virtual Strings glob(const std::string& folder, const std::string& pattern) = 0;
  /// With every link resolved; empty if absent.
  virtual std::string real_path(const std::string& path) = 0;
  /// Null unless `path` is a readable regular file. Never blocks on a pipe or a device.
  virtual std::unique_ptr<File> open(const std::string& path) = 0;

  /// Whether this user has no permission to read the file, to list and enter the folder, or to reach either.
  virtual bool is_denied(const std::string& path) = 0;
  /// `key` starts with HKEY_LOCAL_MACHINE or HKEY_CURRENT_USER. Empty if there is no such key.
  virtual RegistryKey registry(const std::string& /*key*/) { return {}; }

  bool is_file(const std::string& path) { return stat(path).kind == FileKind::File; }
  bool is_folder(const std::string& path) { return stat(path).kind == FileKind::Folder; }
  /// The start of a file, up to `limit` bytes; empty if absent.
  std::string text(const std::string& path, size_t limit = text_limit);
  /// The first executable `name` in the folders of `search_path`, with .exe in those of Windows;
  /// empty if none.
  std::string find_program(const std::string& name, const std::string& search_path);
};

/// This machine's disk. Within the work of os/hangs.hpp, its calls are timed.
Disk& real_disk();
/// This machine's disk, with calls that are never timed.
Disk& system_disk();

/// Whether other machines may change the folder, unannounced.
bool is_shared(const std::string& folder);

/// Where a symbolic link points, as written; nothing if `path` is not one.
std::optional<std::string> link_target(const std::string& path);

}  // namespace gpuvigil::os
