#include "model/snapshot.hpp"

#include "base/paths.hpp"
#include "messages/messages.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {

std::string display_name(const std::string& environment_path) {
  if (environment_path.empty()) return say("machine.name");
  std::string name = paths::name(environment_path);
  const std::string folder = paths::parent(environment_path);
  if (paths::name(folder) == "bin") return environment_path;
  if (paths::folded(folder).ends_with("/.pixi/envs"))
    return paths::name(paths::parent(paths::parent(folder))) + "/" + name;
  if (has(Strings{".venv", "venv", ".env", "env", "python_embeded"}, name))
    return paths::name(folder) + "/" + name;
  return name;
}

const Library* Framework::library(const std::string& component) const {
  return first_where(libraries, [&](const Library& each) { return each.component == component; });
}

const Framework* Snapshot::framework(const std::string& module) const {
  return first_where(frameworks, [&](const Framework& each) { return each.module == module; });
}

const Framework* Snapshot::framework_of(const std::string& name) const {
  return first_where(frameworks, [&](const Framework& each) { return each.package == name; });
}

bool Snapshot::is_readable() const {
  return std::ranges::none_of(unreadable, [](const Unreadable& each) { return each.package.empty(); });
}

const Extension* Snapshot::extension(const std::string& name) const {
  return first_where(extensions, [&](const Extension& each) { return each.package == name; });
}

const Package* Snapshot::package(const std::string& name) const {
  const auto found = std::ranges::lower_bound(packages, name, {}, &Package::name);
  return found != packages.end() && found->name == name ? &*found : nullptr;
}

void Snapshot::add(Package added) {
  const auto place = std::ranges::upper_bound(packages, added.name, {}, &Package::name);
  packages.insert(place, std::move(added));
}

const Package* Snapshot::conda_package(const std::string& name) const {
  return first_where(conda_packages, [&](const Package& each) { return each.name == name; });
}

const Package* Snapshot::conda_source(const std::string& name) const {
  const Package* installed = package(name);
  if (installed == nullptr || !installed->is_conda()) return conda_package(name);
  for (const std::string& spelling :
       {name, "py" + name, name + "-base", "python-" + name, replace_all(name, "-", "_")}) {
    if (const Package* record = conda_package(spelling)) return record;
  }
  return nullptr;
}

std::vector<Package> Snapshot::all_packages() const {
  std::vector<Package> all = packages;
  for (const Package& record : conda_packages) {
    Package* twin = first_where(
        all, [&](const Package& each) { return each.name == record.name && each.version == record.version; });
    (twin != nullptr ? *twin : all.emplace_back(record)).build = record.build;
  }
  std::ranges::stable_sort(all, {}, &Package::name);
  return all;
}

const LoadResult* Snapshot::load_of(const std::string& path) const {
  return first_where(probed.loads, [&](const LoadResult& each) { return each.path == path; });
}

const RunReport* Snapshot::run_of(const std::string& module) const {
  return first_where(probed.runs, [&](const RunReport& each) { return each.module == module; });
}

const Shadow* Snapshot::shadow_of(const std::string& module) const {
  return outside.shadows ? first_where(*outside.shadows,
                                       [&](const Shadow& each) { return each.module == top_module(module); })
                         : nullptr;
}

Strings Snapshot::owners_of(const std::string& module) const {
  if (!sweep.modules.empty()) return gpuvigil::owners_of(sweep.modules, module);
  if (const Framework* known = framework(top_module(module))) return {known->package};
  for (const std::string& name :
       {normalise_name(top_module(module)), normalise_name(before(after(module, "."), "."))}) {
    if (package(name) != nullptr) return {name};
  }
  return {};
}

Strings Snapshot::check_command() const {
  Strings command = {tools.self, "check", "--depth", "run"};
  if (!environment.is_machine()) append(command, {"--env", environment.path});
  return command;
}

std::string Variables::effect_of(const std::string& name, const Strings& also_idle) const {
  if (name != "PATH") return value_of(values, name);
  Strings entries;
  for (const std::string& entry : paths::split_list(value_of(values, name))) {
    if (!has(idle_folders, entry) && !has(also_idle, entry)) add_once(entries, entry);
  }
  return join(entries, "\n");
}

}  // namespace gpuvigil
