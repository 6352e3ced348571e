#include "binary/library_file.hpp"

#include "base/paths.hpp"
#include "binary/elf.hpp"
#include "model/library.hpp"

namespace gpuvigil {
namespace {

template <class Kind>
std::unique_ptr<BinaryFile> open_as(os::Disk& disk, const std::string& path) {
  auto file = Kind::open(disk, path);
  return file ? std::make_unique<Kind>(std::move(*file)) : nullptr;
}

template <class Kind>
std::optional<int> machine_as(os::Disk& disk, const std::string& path) {
  const auto file = Kind::open(disk, path);
  return file ? std::optional(file->machine()) : std::nullopt;
}

}  // namespace

std::unique_ptr<BinaryFile> open_binary(os::Disk& disk, const std::string& path) {
  return paths::is_windows(path) ? open_as<PeFile>(disk, path) : open_as<ElfFile>(disk, path);
}

std::optional<int> machine_of(os::Disk& disk, const std::string& path) {
  return paths::is_windows(path) ? machine_as<PeFile>(disk, path) : machine_as<ElfFile>(disk, path);
}

Strings libraries_needed_by(os::Disk& disk, const std::string& path) {
  if (paths::is_windows(path)) {
    const auto pe = PeFile::open(disk, path);
    return pe ? pe->imported_dlls() : Strings();
  }
  const auto elf = ElfFile::open(disk, path);
  return elf && elf->is_library() ? elf->links().needed : Strings();
}

LibraryFile describe_library(const PeFile& file, const std::string& path) {
  LibraryFile library{file.machine(), library_name_in(file.export_name()), file.version()};
  // Some DLLs were built under a name without the version, which then tells nothing.
  if (component_of(library.soname).empty() || suffix_of(library.soname).empty())
    library.soname = library_name_in(path);
  if (library.version.empty() || library.version.starts_with("6.14."))
    library.version = suffix_of(library.soname);
  return library;
}

std::optional<LibraryFile> describe_library(os::Disk& disk, const std::string& path) {
  if (paths::is_windows(path)) {
    const auto pe = PeFile::open(disk, path);
    return pe ? std::optional(describe_library(*pe, path)) : std::nullopt;
  }
  const auto elf = ElfFile::open(disk, path);
  if (!elf || !elf->is_library()) return std::nullopt;
  return LibraryFile{elf->machine(), elf->links().soname, suffix_of(paths::name(disk.real_path(path)))};
}

}  // namespace gpuvigil
