#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>

#include <cstdio>
#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/linux/descriptor.hpp"
#include "os/trees.hpp"

namespace gpuvigil::os {

EntryInfo entry_info(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return {};
  const EntryKind kind = S_ISREG(status.st_mode)   ? EntryKind::File
                         : S_ISDIR(status.st_mode) ? EntryKind::Folder
                         : S_ISLNK(status.st_mode) ? EntryKind::Link
                                                   : EntryKind::Other;
  return {.kind = kind,
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .identity = status.st_ino,
          .names = status.st_nlink,
          .target = kind == EntryKind::Link ? link_target(path).value_or("") : ""};
}

Result<Done> make_folder_like(const std::string& path, const std::string& model) {
  struct stat status{};
  if (stat(model.c_str(), &status) != 0 || mkdir(path.c_str(), S_IRWXU) != 0)
    return Error{"cannot create " + path + ": " + error_text()};
  // Not every file system has permissions.
  chmod(path.c_str(), (status.st_mode & ALLPERMS) | S_IRWXU);
  return Done{};
}

bool hard_link(const std::string& file, const std::string& name) {
  return link(file.c_str(), name.c_str()) == 0;
}

void set_modified(const std::string& path, std::int64_t modified_ns) {
  const std::array<timespec, 2> times = {
      {{.tv_nsec = UTIME_OMIT}, {modified_ns / 1'000'000'000, modified_ns % 1'000'000'000}}};
  utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

// One call for each file would take minutes for a large package.
Result<Done> make_durable(const Strings& paths) {
  std::vector<dev_t> synced;
  for (const std::string& path : paths) {
    const Descriptor folder(open(paths::parent(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status{};
    if (!folder || fstat(folder.get(), &status) != 0 || has(synced, status.st_dev)) continue;
    if (syncfs(folder.get()) != 0) return Error{"cannot write " + path + " to the disk: " + error_text()};
    synced.push_back(status.st_dev);
  }
  return Done{};
}

bool can_write_in(const std::string& folder) {
  // Root could write in a folder that has been made read-only, and is not meant to.
  return access(folder.c_str(), W_OK) == 0 && (system_disk().stat(folder).permissions & 0222) != 0;
}

bool is_in_use(const std::string& /*file*/) { return false; }

bool share_a_volume(const std::string& folder, const std::string& other) {
  struct stat one{};
  struct stat two{};
  if (stat(folder.c_str(), &one) != 0 || stat(other.c_str(), &two) != 0 || one.st_dev != two.st_dev)
    return false;
  // Two mounts of one device are apart too. The kernel says so before it objects to renaming a dot.
  return rename((folder + "/.").c_str(), (other + "/.").c_str()) != 0 && errno != EXDEV;
}

Result<bool> try_rename(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return true;
  if (errno == EXDEV) return false;
  return Error{"cannot move " + from + ": " + error_text()};
}

}  // namespace gpuvigil::os
