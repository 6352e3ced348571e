#include "os/disk.hpp"

#include "base/paths.hpp"
#include "os/windows/listing.hpp"
#include "os/windows/registry.hpp"

namespace gpuvigil::os {
namespace {

/// Shared in every way, so that it stops nobody from replacing or deleting the file.
OwnedHandle open_shared(const std::string& path, DWORD access, DWORD flags) {
  return own(
      CreateFileW(long_path(path).c_str(), access, share_everything, nullptr, OPEN_EXISTING, flags, nullptr));
}

OwnedHandle open_to_look(const std::string& path) {
  OwnedHandle handle = open_shared(path, 0, FILE_FLAG_BACKUP_SEMANTICS);
  // The alias of a Store app can be started, but not followed.
  if (handle || GetLastError() != ERROR_CANT_ACCESS_FILE) return handle;
  return open_shared(path, 0, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
}

std::string spelled_as_on_disk(const std::string& path) {
  const std::string parent = paths::parent(path);
  if (parent == path || parent.empty()) return upper(path.substr(0, 1)) + path.substr(1);
  WIN32_FIND_DATAW data{};
  HANDLE search =
      FindFirstFileExW(long_path(path).c_str(), FindExInfoBasic, &data, FindExSearchNameMatch, nullptr, 0);
  if (search == INVALID_HANDLE_VALUE) return path;
  FindClose(search);
  return paths::join(spelled_as_on_disk(parent), narrow(data.cFileName));
}

class RealFile final : public File {
 public:
  RealFile(OwnedHandle handle, std::uint64_t size) : handle_(std::move(handle)), size_(size) {}

  std::uint64_t size() const override { return size_; }

  std::string read(std::uint64_t offset, size_t count) override {
    std::string bytes(count, '\0');
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset);
    position.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD got = 0;
    ReadFile(handle_.get(), bytes.data(), static_cast<DWORD>(count), &got, &position);
    bytes.resize(got);
    return bytes;
  }

 private:
  OwnedHandle handle_;
  std::uint64_t size_;
};

class RealDisk final : public Disk {
 public:
  FileInfo stat(const std::string& path) override {
    const OwnedHandle handle = open_to_look(path);
    BY_HANDLE_FILE_INFORMATION about{};
    if (!handle || GetFileInformationByHandle(handle.get(), &about) == 0) return {};

    return {
        .kind = (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::Folder : FileKind::File,
        .size = joined(about.nFileSizeHigh, about.nFileSizeLow),
        .modified_ns = nanoseconds_of(about.ftLastWriteTime),
        .identity = joined(about.nFileIndexHigh, about.nFileIndexLow),
        .permissions = lower(path).ends_with(".exe") ? 0777U : 0666U};
  }

  Strings glob(const std::string& folder, const std::string& pattern) override {
    Strings entries;
    for (const FolderEntry& entry : list_folder(folder, pattern))
      entries.push_back(paths::join(folder, entry.name));
    std::ranges::sort(entries);
    return entries;
  }

  std::string real_path(const std::string& path) override {
    const OwnedHandle handle = open_to_look(path);
    if (!handle) return {};
    std::wstring name(32768, L'\0');
    name.resize(GetFinalPathNameByHandleW(handle.get(), name.data(), static_cast<DWORD>(name.size()), 0));
    const std::string full = narrow(name);
    // Some RAM disks cannot tell, and Wine gives the name back as it was written.
    return spelled_as_on_disk(full.empty()                      ? paths::tidy(path)
                              : full.starts_with(R"(\\?\UNC\)") ? "\\" + full.substr(7)
                                                                : full.substr(4));
  }

  std::unique_ptr<File> open(const std::string& path) override {
    OwnedHandle handle = open_shared(path, GENERIC_READ, 0);
    LARGE_INTEGER size{};
    if (!handle || GetFileType(handle.get()) != FILE_TYPE_DISK || GetFileSizeEx(handle.get(), &size) == 0)
      return nullptr;
    return std::make_unique<RealFile>(std::move(handle), size.QuadPart);
  }

  bool is_denied(const std::string& path) override {
    return !open_shared(path, GENERIC_READ, FILE_FLAG_BACKUP_SEMANTICS) &&
           GetLastError() == ERROR_ACCESS_DENIED;
  }

  RegistryKey registry(const std::string& key) override { return read_key(key); }
};

}  // namespace

std::vector<FolderEntry> list_folder(const std::string& folder, const std::string& pattern) {
  std::vector<FolderEntry> entries;
  if (folder.empty()) return entries;
  // Windows' own matching narrows the list, but also takes short names, so each is tested again.
  WIN32_FIND_DATAW data{};
  HANDLE search = FindFirstFileExW(long_path(paths::join(folder, trim(pattern, "/"))).c_str(),
                                   FindExInfoBasic, &data, FindExSearchNameMatch, nullptr, 0);
  if (search == INVALID_HANDLE_VALUE) return entries;
  do {
    // OneDrive's folders are reparse points too, but no links.
    const bool is_link = (data.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
                         IsReparseTagNameSurrogate(data.dwReserved0) != 0;
    FolderEntry entry{narrow(data.cFileName),
                      (data.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 && !is_link};
    if (entry.name != "." && entry.name != ".." && fits(pattern, entry.name, entry.is_folder))
      entries.push_back(std::move(entry));
  } while (FindNextFileW(search, &data) != 0);
  FindClose(search);
  return entries;
}

Disk& system_disk() {
  static RealDisk disk;
  return disk;
}

bool is_shared(const std::string&) { return false; }  // Polling sees their changes too.

// Folders are polled by path here, which sees through junctions, so nothing needs to know of links.
std::optional<std::string> link_target(const std::string&) { return std::nullopt; }

}  // namespace gpuvigil::os
