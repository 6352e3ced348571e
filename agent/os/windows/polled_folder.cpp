#include "os/windows/polled_folder.hpp"

#include <utility>
#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/windows/listing.hpp"
#include "os/windows/win32.hpp"

namespace gpuvigil::os {

PolledFolder::PolledFolder(std::string path, Watch watch)
    : path_(std::move(path)), watch_(std::move(watch)), stamp_(stamp_at(path_)), entries_(list()) {}

PolledFolder::Stamp PolledFolder::stamp_at(const std::string& path) {
  WIN32_FILE_ATTRIBUTE_DATA about{};
  if (GetFileAttributesExW(long_path(path).c_str(), GetFileExInfoStandard, &about) == 0) return {};
  if ((about.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {  // That was the junction's own time.
    const FileInfo target = real_disk().stat(path);
    return {static_cast<std::uint64_t>(target.modified_ns / 100), target.identity};
  }
  const FILETIME& time = about.ftLastWriteTime;
  return {(std::uint64_t{time.dwHighDateTime} << 32) | time.dwLowDateTime, about.nFileSizeLow};
}

std::map<std::string, PolledFolder::Entry> PolledFolder::list() const {
  std::map<std::string, Entry> entries;
  for (const FolderEntry& found : list_folder(path_, "*")) {
    if (!watch_.packages && !watch_.wants({path_, found.name, found.is_folder})) continue;
    Entry& entry = entries[found.name] = {.is_folder = found.is_folder};
    // Writing to a file does not move its folder's time.
    entry.written_to =
        watch_.writes && !found.is_folder && (!watch_.packages || found.name.ends_with(".pth"));
    if (entry.written_to) entry.stamp = stamp_at(paths::join(path_, found.name));
  }
  return entries;
}

size_t PolledFolder::cost() const {
  return 1 + std::ranges::count_if(entries_, [](const auto& each) { return each.second.written_to; });
}

std::vector<FileEvent> PolledFolder::poll() {
  const Stamp stamp = stamp_at(path_);
  const bool moved = std::exchange(stamp_, stamp) != stamp;
  const auto rewritten = [this](const auto& each) {
    return each.second.written_to && stamp_at(paths::join(path_, each.first)) != each.second.stamp;
  };
  if (!moved && std::ranges::none_of(entries_, rewritten)) return {};

  std::map<std::string, Entry> old = std::exchange(entries_, list());
  std::vector<FileEvent> events;
  for (const auto& [name, entry] : entries_) {
    const auto before = old.extract(name);
    if (!before || before.mapped() != entry) events.push_back({path_, name, entry.is_folder});
  }
  for (const auto& [name, entry] : old) events.push_back({path_, name, entry.is_folder});
  // A package that was reinstalled between two looks leaves the same names behind.
  if (events.empty() && watch_.packages) events.push_back({path_});
  return events;
}

}  // namespace gpuvigil::os
