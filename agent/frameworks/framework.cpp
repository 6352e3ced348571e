#include "frameworks/framework.hpp"

#include "base/paths.hpp"
#include "frameworks/tables.hpp"
#include "inventory/packages.hpp"

namespace gpuvigil {

Loader& Inspection::start(const std::string& module) {
  return *(processes[module] = start_python(disk, snapshot));
}

std::optional<Framework> Inspection::find(const FrameworkProfile& profile) const {
  const std::string& module = profile.module;
  const std::string file = module + "/__init__.py";
  const std::string* site = first_where(snapshot.python.site_folders, [&](const std::string& folder) {
    return disk.is_file(paths::join(folder, file));
  });
  if (site == nullptr) return std::nullopt;
  std::vector<const Package*> owners;
  for (const Package& package : snapshot.packages) {
    if (site_of(package) == *site && has(files_of(details, package, "__init__.py"), file))
      owners.push_back(&package);
  }
  std::ranges::stable_sort(owners, std::greater(), &Package::installed_ms);
  Framework framework{
      .module = module, .title = profile.title, .package = module, .folder = paths::join(*site, module)};
  for (const Package* each : owners) framework.owners.push_back(each->name);
  if (const Package* owner = owners.empty() ? snapshot.package(module) : owners.front()) {
    framework.package = owner->name;
    framework.version = owner->version;
  }
  return framework;
}

std::string Inspection::native_module(const std::string& folder, const std::string& name) const {
  const std::string ending = snapshot.on_windows() ? ".pyd" : ".so";
  const std::string tag = (snapshot.on_windows() ? ".cp" : ".cpython-") +
                          replace_all(Version(snapshot.python.version).text(2), ".", "");
  for (const std::string& pattern : {name + tag + "*" + ending, name + ".abi3" + ending, name + ending}) {
    if (const Strings found = disk.glob(folder, pattern); !found.empty()) return found.front();
  }
  return {};
}

std::string Inspection::wheel_library(const std::string& component, int cuda_major) const {
  const NvidiaWheel wheel = nvidia_wheel(component, cuda_major, snapshot.platform);
  const std::string pattern =
      snapshot.on_windows() ? "*.dll" : library_file(snapshot.platform, component, "*");
  for (const std::string& site : snapshot.python.site_folders) {
    for (const std::string& path : disk.glob(paths::join(site, wheel.folder), pattern)) {
      if (component_of(paths::name(path)) == component && !contains(paths::name(path), ".alt.")) return path;
    }
  }
  return {};
}

std::string Inspection::declared_cudnn(const std::string& package) const {
  const Package* installed = snapshot.package(package);
  if (installed == nullptr) return {};
  for (const Dependency& each : dependencies_of(details, *installed)) {
    for (const std::string& clause : split(each.name.starts_with("nvidia-cudnn-cu") ? each.range : "", ',')) {
      if (contains(">=~", clause.substr(0, 1))) return Version(trim(clause, ">=~")).text(2);
    }
  }
  return {};
}

std::vector<Framework> inspect_frameworks(Inspection& inspection) {
  std::vector<Framework> frameworks;
  for (const FrameworkProfile& profile : framework_profiles()) {
    std::optional<Framework> framework = inspection.find(profile);
    if (!framework) continue;
    profile.inspect(inspection, *framework);
    frameworks.push_back(std::move(*framework));
  }
  return frameworks;
}

std::string assigned_in(const std::string& text, const std::string& name) {
  for (const std::string& line : lines_of(text)) {
    const std::string value = trim(after(line, "="), " '\"");
    if (trim(before(before(line, "="), ":")) == name) return value == "None" ? "" : value;
  }
  return {};
}

Architectures architectures_in(const Strings& words) {
  Architectures found;
  Strings all;
  for (const std::string& word : words) {
    const int number = matches_any({"sm_*", "compute_*"}, word) ? Version(after(word, "_"))[0] : 0;
    if (number == 0) return {};
    all.push_back(std::to_string(number / 10) + "." + std::to_string(number % 10));
    if (word.starts_with("sm_")) {
      found.compiled.push_back(all.back());
    } else if (found.lowest_portable.empty() || Version(all.back()) < Version(found.lowest_portable)) {
      found.lowest_portable = all.back();
    }
  }
  if (all.empty()) return {};
  std::ranges::sort(all, {}, [](const std::string& each) { return Version(each); });
  found.lowest = all.front();
  found.highest = all.back();
  found.portable = !found.lowest_portable.empty();
  return found;
}

}  // namespace gpuvigil
