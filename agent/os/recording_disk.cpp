#include "os/recording_disk.hpp"

namespace gpuvigil::os {
namespace {

std::string stamp_of(const FileInfo& info) {
  if (info.kind == FileKind::Absent) return "-";
  // A folder's own times move with every entry, wanted or not.
  if (info.kind != FileKind::File) return std::to_string(info.identity);
  return join({std::to_string(info.identity), std::to_string(info.size), std::to_string(info.modified_ns),
               std::to_string(info.permissions)},
              " ");
}

std::string stamp_of(const Strings& entries) { return digest(join(entries, "\n")); }

std::string stamp_of(const RegistryKey& key) {
  Strings parts = key.subkeys;
  append(parts, key.expandable);
  for (const auto& [name, value] : key.values) append(parts, {name, value});
  return stamp_of(parts);
}

}  // namespace

std::string stamp_of(Disk& disk, const Query& query) {
  if (is_registry_key(query.path)) return stamp_of(disk.registry(query.path));
  return query.pattern.empty() ? stamp_of(disk.stat(query.path))
                               : stamp_of(disk.glob(query.path, query.pattern));
}

bool still_true(Disk& disk, const Stamps& stamps) {
  return std::ranges::all_of(stamps,
                             [&](const auto& each) { return stamp_of(disk, each.first) == each.second; });
}

void RecordingDisk::note(const std::string& path) {
  if (!stamps_.contains({path, ""})) stat(path);
}

FileInfo RecordingDisk::stat(const std::string& path) {
  const FileInfo info = disk_.stat(path);
  stamps_.emplace(Query{path, ""}, stamp_of(info));
  return info;
}

Strings RecordingDisk::glob(const std::string& folder, const std::string& pattern) {
  Strings entries = disk_.glob(folder, pattern);
  stamps_.emplace(Query{folder, pattern}, stamp_of(entries));
  return entries;
}

RegistryKey RecordingDisk::registry(const std::string& key) {
  RegistryKey content = disk_.registry(key);
  stamps_.emplace(Query{key, ""}, stamp_of(content));
  return content;
}

std::string RecordingDisk::real_path(const std::string& path) {
  note(path);
  return disk_.real_path(path);
}

std::unique_ptr<File> RecordingDisk::open(const std::string& path) {
  note(path);
  return disk_.open(path);
}

}  // namespace gpuvigil::os
