#include "inventory/shadows.hpp"

#include "base/paths.hpp"
#include "installers/origin.hpp"
#include "inventory/modules.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {

namespace {

constexpr size_t most_modules = 2000;  // In one folder.

/// A folder without __init__.py hides nothing, since Python goes on looking for a real package.
std::string module_file(os::Disk& disk, const std::string& folder, const std::string& name) {
  for (const std::string& file :
       {paths::join(folder, name + "/__init__.py"), paths::join(folder, name + ".py")}) {
    if (disk.is_file(file)) return file;
  }
  return {};
}

void add_shadows(os::Disk& disk, const Strings& own_sites, const std::string& folder, ShadowSource source,
                 std::vector<Shadow>& shadows) {
  Strings entries = disk.glob(folder, "*.py");
  append(entries, disk.glob(folder, "*/"));
  entries.resize(std::min(entries.size(), most_modules));
  for (const std::string& entry : entries) {
    const std::string name = before(paths::name(entry), ".py");
    if (!is_module_name(name) || contains(name, ".") || name.starts_with('_') || is_stray_module(name) ||
        std::ranges::find(shadows, name, &Shadow::module) != shadows.end())
      continue;
    std::string hidden;
    for (const std::string& site : own_sites)
      hidden = hidden.empty() ? module_file(disk, site, name) : hidden;
    const std::string file = hidden.empty() ? "" : module_file(disk, folder, name);
    if (!file.empty() && disk.real_path(file) != disk.real_path(hidden))
      shadows.push_back({name, file, hidden, folder, source});
  }
}

}  // namespace

std::vector<Shadow> find_shadows(os::Disk& disk, const Snapshot& snapshot, const Layout& layout) {
  const Environment& environment = snapshot.environment;
  // A system's Python has no place for the user's packages but the user's site folder.
  const bool user_site_is_own = environment.kind == EnvironmentKind::System;
  Strings own_sites;
  for (const std::string& site : layout.site_folders) {
    if (disk.is_folder(site) && (user_site_is_own || !paths::same(site, layout.user_site)))
      own_sites.push_back(disk.real_path(site));
  }
  std::vector<Shadow> shadows;
  for (const std::string& project : snapshot.usage.projects) {
    add_shadows(disk, own_sites, project, ShadowSource::Project, shadows);
    if (paths::is_absolute(layout.standard_library))
      add_shadows(disk, {layout.standard_library}, project, ShadowSource::Project, shadows);
  }
  for (const std::string& folder : layout.import_path) {
    if (paths::among(own_sites, folder)) break;
    add_shadows(disk, own_sites, folder,
                paths::same(folder, layout.user_site) ? ShadowSource::UserSite : ShadowSource::PythonPath,
                shadows);
  }
  return shadows;
}

std::vector<EditableInstall> find_editables(os::Disk& disk, const Snapshot& snapshot, const Layout& layout) {
  std::vector<EditableInstall> installs;
  const auto add = [&](const std::string& package, const std::string& folder) {
    if (paths::is_absolute(folder))
      installs.push_back({package, folder, disk.is_folder(folder) || disk.is_denied(folder)});
  };
  for (const Package& package : snapshot.packages) {
    if (package.origin.kind == OriginKind::Editable)
      add(package.name, path_of_address(package.origin.location));
  }
  for (const std::string& site : layout.site_folders) {
    for (const std::string& link : disk.glob(site, "*.egg-link"))
      add(normalise_name(before(paths::name(link), ".egg-link")), trim(before(disk.text(link), "\n")));
  }
  return installs;
}

}  // namespace gpuvigil
