#include "os/disk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/paths.hpp"
#include "os/hangs.hpp"
#include "os/linux/descriptor.hpp"

namespace gpuvigil::os {
namespace {

class RealFile final : public File {
 public:
  RealFile(Descriptor descriptor, std::uint64_t size) : descriptor_(std::move(descriptor)), size_(size) {}

  std::uint64_t size() const override { return size_; }

  std::string read(std::uint64_t offset, size_t count) override {
    std::string bytes(count, '\0');
    size_t filled = 0;
    while (filled < count) {
      const ssize_t got =
          pread(descriptor_.get(), &bytes[filled], count - filled, static_cast<off_t>(offset + filled));
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) break;
      filled += static_cast<size_t>(got);
    }
    bytes.resize(filled);
    return bytes;
  }

 private:
  Descriptor descriptor_;
  std::uint64_t size_;
};

class RealDisk final : public Disk {
 public:
  FileInfo stat(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return {};
    FileInfo info{.kind = FileKind::Other,
                  .size = static_cast<std::uint64_t>(status.st_size),
                  .modified_ns = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec,
                  .identity = status.st_ino,
                  .permissions = status.st_mode & 0777};
    if (S_ISREG(status.st_mode)) info.kind = FileKind::File;
    if (S_ISDIR(status.st_mode)) info.kind = FileKind::Folder;
    return info;
  }

  Strings glob(const std::string& folder, const std::string& pattern) override {
    Strings entries;
    DIR* stream = opendir(folder.c_str());
    if (stream == nullptr) return entries;
    while (const dirent* entry = readdir(stream)) {
      const std::string name = entry->d_name;
      if (name == "." || name == "..") continue;
      struct stat status{};
      const bool is_folder = entry->d_type == DT_DIR ||
                             (entry->d_type == DT_UNKNOWN &&
                              fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                              S_ISDIR(status.st_mode));
      if (fits(pattern, name, is_folder)) entries.push_back(paths::join(folder, name));
    }
    closedir(stream);
    std::ranges::sort(entries);
    return entries;
  }

  std::string real_path(const std::string& path) override {
    std::array<char, PATH_MAX> buffer{};
    return realpath(path.c_str(), buffer.data()) == nullptr ? "" : buffer.data();
  }

  bool is_denied(const std::string& path) override {
    // Not access(), which leaves out the capabilities and knows nothing of what a server will refuse.
    const FileKind kind = stat(path).kind;
    if (kind == FileKind::Absent) return errno == EACCES;
    if (kind == FileKind::Other) return false;
    const std::string inside = kind == FileKind::Folder ? path + "/." : path;
    const int descriptor = ::open(inside.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) return errno == EACCES || errno == EPERM;
    close(descriptor);
    return false;
  }

  std::unique_ptr<File> open(const std::string& path) override {
    Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status{};
    if (!descriptor || fstat(descriptor.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
    return std::make_unique<RealFile>(std::move(descriptor), status.st_size);
  }
};

}  // namespace

Disk& system_disk() {
  static RealDisk disk;
  return disk;
}

bool is_shared(const std::string& folder) {
  // Naming the local ones (ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, overlayfs, SquashFS) errs on the safe side.
  constexpr std::array local = {0xef53U,     0x58465342U, 0x9123683eU, 0x2fc12fc1U,
                                0xf2f52010U, 0x01021994U, 0x794c7630U, 0x73717368U};
  struct statfs status{};
  may_hang(folder, [&status, folder] { statfs(folder.c_str(), &status); });
  return std::ranges::find(local, static_cast<unsigned>(status.f_type)) == local.end();
}

std::optional<std::string> link_target(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  ssize_t length = -1;
  may_hang(path, [&, path] { length = readlink(path.c_str(), buffer.data(), buffer.size()); });
  if (length < 0) return std::nullopt;
  return std::string(buffer.data(), static_cast<size_t>(length));
}

}  // namespace gpuvigil::os
