#include "installers/lock_file.hpp"

#include "base/paths.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {

std::optional<InstallerSetup> find_lock_file(const Surroundings& here, const std::string& name) {
  const std::string& prefix = here.snapshot.environment.prefix;
  InstallerSetup project{.lock_file = paths::join(paths::parent(prefix), name)};
  if (paths::name(prefix) != ".venv" || !here.disk.is_file(project.lock_file)) return std::nullopt;
  auto versions = ProjectState::parse("", here.disk.text(project.lock_file)).locked;
  for (const Package& package : here.snapshot.packages) {
    const Strings& locked = versions[package.name];
    if (!locked.empty() && !has(locked, package.version)) project.locked[package.name] = locked.back();
  }
  return project;
}

bool departs_from_lock(const Snapshot& snapshot, const InstallerSetup& project, const Action& action) {
  const auto* install = std::get_if<InstallPackages>(&action);
  if (install == nullptr) return std::holds_alternative<RemovePackages>(action);
  if (!install->folder.empty()) return false;
  return !install->build.empty() || std::ranges::any_of(install->wanted, [&](const Requirement& each) {
    const std::string name = before(each.name, "[");
    const Package* installed = snapshot.package(name);
    const std::string locked = value_of(project.locked, name);
    return each.range != "==" + (locked.empty() && installed != nullptr ? installed->version : locked);
  });
}

Strings section_options(const ProjectState& state, const std::string& name) {
  const Declared place = state.declared.contains(name) ? state.declared.at(name) : Declared();
  if (!place.group.empty()) return {"--group", place.group};
  return place.extra.empty() ? Strings() : Strings{"--optional", place.extra};
}

}  // namespace gpuvigil
