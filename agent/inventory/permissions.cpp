#include "inventory/permissions.hpp"

#include "base/paths.hpp"
#include "inventory/packages.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {
namespace {

const Package* owner_of(os::Disk& disk, const Snapshot& snapshot, const std::string& path) {
  return first_where(snapshot.packages, [&](const Package& each) {
    const std::string site = site_of(each);
    if (paths::is_within(path, each.record)) return true;
    if (!paths::is_within(path, site) || path.size() <= site.size()) return false;
    const std::string relative = replace_all(path.substr(site.size() + 1), "\\", "/");
    const std::string record = "\n" + disk.text(each.record + "/RECORD");
    return normalise_name(relative) == each.name || contains(record, "\n" + relative + "/") ||
           contains(record, "\n" + relative + ",");
  });
}

}  // namespace

std::string refused_part(os::Disk& disk, const std::string& prefix, const Layout& layout) {
  Strings parts = {prefix};
  for (const char* inner : {"pyvenv.cfg", "conda-meta", "lib", paths::is_windows(prefix) ? "Scripts" : "bin"})
    parts.push_back(paths::join(prefix, inner));
  // Python passes over a user's folder that it cannot reach, such as one in another's home.
  for (const std::string& site : layout.site_folders) {
    if (paths::is_within(site, prefix) || disk.is_folder(site)) parts.push_back(site);
  }
  const std::string* refused =
      first_where(parts, [&](const std::string& each) { return disk.is_denied(each); });
  return refused != nullptr ? *refused : "";
}

std::optional<Environment> identify_or_refused(os::Disk& disk, const std::string& path) {
  if (auto found = identify_environment(disk, path)) return found;
  if (disk.is_file(path) || refused_part(disk, path).empty()) return std::nullopt;
  const std::string real = disk.real_path(path);
  const std::string prefix = real.empty() ? paths::tidy(path) : real;
  return Environment{prefix, prefix};
}

Error cannot_read(const Snapshot& snapshot) {
  return {msg("unreadable.error", {snapshot.environment.path, snapshot.unreadable.front().path})};
}

std::vector<Unreadable> refused_package_files(os::Disk& disk, const Snapshot& snapshot,
                                              const std::vector<const os::Stamps*>& consulted) {
  Strings refused;
  for (const os::Stamps* stamps : consulted) {
    for (const auto& [query, stamp] : *stamps) {
      if (!paths::is_within_any(query.path, snapshot.python.site_folders) ||
          paths::is_within_any(query.path, refused) || !disk.is_denied(query.path))
        continue;
      std::string top = query.path;
      while (paths::parent(top) != top && !has(snapshot.python.site_folders, top) &&
             disk.is_denied(paths::parent(top)))
        top = paths::parent(top);
      refused.push_back(top);
    }
  }
  std::vector<Unreadable> found;
  for (const std::string& path : refused) {
    if (const Package* owner = owner_of(disk, snapshot, path)) found.push_back({path, owner->name});
  }
  return found;
}

}  // namespace gpuvigil
