#include "installers/lock_file.hpp"

#include <toml++/toml.h>

#include "model/dependency.hpp"
#include "model/paths.hpp"

namespace gpuvigil {
namespace {

/// A lock may have a version for each kind of system. One that is not TOML locks nothing.
std::map<std::string, Strings> locked_versions(const std::string& text) {
  std::map<std::string, Strings> versions;
  try {
    const toml::table lock = toml::parse(text);
    for (size_t i = 0; lock["package"][i]; ++i) {
      if (const auto version = lock["package"][i]["version"].value<std::string>())
        versions[normalise_name(lock["package"][i]["name"].value_or(std::string()))].push_back(*version);
    }
  } catch (const toml::parse_error&) {
    return {};
  }
  return versions;
}

}  // namespace

std::optional<InstallerSetup> find_lock_file(const Surroundings& here, const std::string& name) {
  const std::string& prefix = here.snapshot.environment.prefix;
  InstallerSetup project{.lock_file = paths::join(paths::parent(prefix), name)};
  if (paths::name(prefix) != ".venv" || !here.disk.is_file(project.lock_file)) return std::nullopt;
  auto versions = locked_versions(here.disk.text(project.lock_file));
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

}  // namespace gpuvigil
