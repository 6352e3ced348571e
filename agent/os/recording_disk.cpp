#include "os/recording_disk.hpp"

#include "os/system.hpp"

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

/// While this holds, the folder need not be listed again. One that has only just changed could change again
/// within the same tick of its file system's clock.
std::string listing_voucher(const FileInfo& folder) {
  if (folder.kind == FileKind::Absent) return "-";
  const Time modified(Duration(folder.modified_ns / 1'000'000));
  if (folder.modified_ns == 0 || now() - modified < std::chrono::seconds(3)) return {};
  return std::to_string(folder.identity) + " " + std::to_string(folder.modified_ns) + " " +
         std::to_string(folder.permissions);
}

}  // namespace

std::string stamp_of(Disk& disk, const Query& query) {
  if (is_registry_key(query.path)) return stamp_of(disk.registry(query.path));
  return query.pattern.empty() ? stamp_of(disk.stat(query.path))
                               : stamp_of(disk.glob(query.path, query.pattern));
}

bool still_true(Disk& disk, std::string_view encoded) {
  const auto next_field = [&] {
    const std::string_view field = encoded.substr(0, encoded.find('\0'));
    encoded.remove_prefix(std::min(encoded.size(), field.size() + 1));
    return field;
  };
  Query query;
  FileInfo info;  // The questions about one path stand together.
  while (!encoded.empty()) {
    if (const std::string_view path = next_field(); path != query.path) {
      query.path = path;
      info = is_registry_key(path) ? FileInfo() : disk.stat(query.path);
    }
    query.pattern = next_field();
    const std::string_view stamp = next_field();
    if (const std::string voucher = after(stamp, "@"); !voucher.empty() && voucher == listing_voucher(info))
      continue;
    const bool is_plain = query.pattern.empty() && !is_registry_key(query.path);
    if ((is_plain ? stamp_of(info) : stamp_of(disk, query)) != stamp.substr(0, stamp.find('@'))) return false;
  }
  return true;
}

std::string encode(const Stamps& stamps) {
  std::string text;
  for (const auto& [query, stamp] : stamps) {
    for (const std::string* field : {&query.path, &query.pattern, &stamp})
      text.append(*field).push_back('\0');
  }
  return text;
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
  // On Windows' FAT drives a folder's time does not follow its entries.
  const std::string voucher = platform() == Platform::Linux ? listing_voucher(disk_.stat(folder)) : "";
  Strings entries = disk_.glob(folder, pattern);
  stamps_.emplace(Query{folder, pattern}, stamp_of(entries) + "@" + voucher);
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
