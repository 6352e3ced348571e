#include "inventory/copies.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "inventory/toolkits.hpp"
#include "inventory/walk.hpp"

namespace gpuvigil {
namespace {

Strings wheel_folders(os::Disk& disk, const std::string& site) {
  Strings folders;
  for (const std::string& package : disk.glob(site + "/nvidia", "*/"))
    append(folders, {paths::join(package, wheel_library_folder(paths::platform_of(site))),
                     paths::join(package, "bin/x86_64")});
  append(folders, {paths::join(site, "tensorrt_libs"), paths::join(site, "tensorrt")});
  return folders;
}

/// Where the libraries of a prefix can be: in it, as in a toolkit, or in wheels installed there.
Strings prefix_folders(os::Disk& disk, const std::string& prefix) {
  Strings folders = toolkit_library_folders(disk, prefix);
  if (paths::is_windows(prefix))
    append(folders, wheel_folders(disk, paths::join(prefix, "Lib/site-packages")));
  for (const std::string& lib : disk.glob(prefix + "/lib", "python*/")) {
    append(folders, wheel_folders(disk, lib + "/site-packages"));
  }
  return folders;
}

bool is_crowded(os::Disk& disk, const std::string& folder) {
  return std::ranges::any_of(Strings{"libstdc++.so*", "libpython*", "libz.so*", "libtorch*", "python*.dll",
                                     "zlib.dll", "torch*.dll"},
                             [&](const std::string& pattern) { return !disk.glob(folder, pattern).empty(); });
}

bool is_borrowed(os::Disk& disk, const Snapshot& snapshot, const std::string& folder) {
  if (paths::is_within(folder, snapshot.environment.prefix) ||
      paths::is_within_any(folder, snapshot.python.site_folders))
    return false;
  const std::string above = paths::parent(folder);
  return contains(paths::folded(folder), "/site-packages/") || disk.is_folder(folder + "/conda-meta") ||
         disk.is_folder((paths::name(above) == "Library" ? paths::parent(above) : above) + "/conda-meta");
}

/// cuDNN, cuRAND and others keep their names from one CUDA to the next, so their company has to tell.
int generation_of(os::Disk& disk, const std::string& folder) {
  const Platform platform = paths::platform_of(folder);
  const std::string runtime_wheel =
      paths::parent(paths::parent(folder)) + "/cuda_runtime/" + wheel_library_folder(platform);
  for (const std::string& place : {folder, runtime_wheel}) {
    std::vector<int> majors;
    for (const std::string& path : disk.glob(place, library_file(platform, "cudart", "*"))) {
      add_once(majors, Version(suffix_of(paths::name(path)))[0]);
    }
    if (!majors.empty()) return majors.size() == 1 ? majors[0] : 0;
  }
  const std::string folded = paths::folded(folder);
  if (contains(folded, "/nvidia/cu1")) return Version(after(folded, "/nvidia/cu"))[0];
  if (contains(folded, "/nvidia/cudnn/v")) return Version(after(after(folded, "/cudnn/v"), "/bin/"))[0];
  return Version(after(folder, "_cuda"))[0];  // As in cudnn-linux-x86_64-8.9.7.29_cuda12-archive.
}

}  // namespace

Strings wanted_components(const Snapshot& snapshot) {
  Strings components;
  for (const Framework& framework : snapshot.frameworks) {
    for (const Library& library : framework.libraries) {
      const Resolution& result = library.result();
      const bool installed = std::ranges::any_of(
          snapshot.packages, [&](const Package& each) { return provides(each.name, library.component); });
      if ((library.need == Need::Optional && (!installed || library.component.starts_with("cudnn_"))) ||
          library.component == "cuda" || (result.fault && component_of(result.fault->name) == "cuda"))
        continue;
      // The real cuDNN or CUPTI may lie elsewhere while another version stands in for it.
      const bool stand_in = !result.soname.empty() && result.soname != library.name;
      if (!result.loads() || stand_in) add_once(components, before(library.component, "_"));
      if (result.fault && !component_of(result.fault->name).empty()) {
        add_once(components, before(component_of(result.fault->name), "_"));
      }
    }
  }
  for (const Extension& extension : snapshot.extensions) {
    for (const std::string& name : extension.missing) add_once(components, before(component_of(name), "_"));
  }
  // No framework asks for these by name, but the libraries above do.
  if (!components.empty()) append(components, {"nvJitLink", "nvrtc"});
  return components;
}

Strings search_for_library_folders(os::Disk& disk, const Snapshot& snapshot, const std::string& home) {
  Strings roots = {home, paths::parent(snapshot.environment.prefix), "/opt", "/usr/local"};
  std::erase(roots, "/");
  if (snapshot.on_windows())
    roots = {home, roots[1], paths::parent(value_of(snapshot.variables.values, "SYSTEMROOT"))};
  Strings found;
  const auto look_in = [&](const std::string& folder) {
    const Strings files = disk.glob(folder, library_pattern(snapshot.platform));
    if (std::ranges::any_of(
            files, [](const std::string& file) { return !component_of(paths::name(file)).empty(); })) {
      add_once(found, folder);
    }
  };
  walk_folders(
      disk, roots, {.depth = 5, .folders = 3000, .time = Duration(300)}, [&](const std::string& folder) {
        const std::string name = paths::name(folder);
        const bool is_root = has(roots, folder);
        // What is installed for the whole system keeps no libraries among its sources, tests and manuals.
        if (!is_root && !paths::is_within(folder, home) && has(Strings{"src", "test", "doc", "man"}, name))
          return Descend::No;
        // Package caches can be emptied at any time, and stubs do nothing.
        if (!is_root && (has(Strings{"stubs", "pkgs"}, name) ||
                         (name.starts_with('.') && !contains(name, "env") && name != ".conda"))) {
          return Descend::No;
        }
        if (!is_root && (disk.is_file(folder + "/pyvenv.cfg") || disk.is_folder(folder + "/conda-meta"))) {
          for (const std::string& each : prefix_folders(disk, folder)) look_in(each);
          for (const std::string& inner : disk.glob(folder + "/envs", "*/")) {
            for (const std::string& each : prefix_folders(disk, inner)) look_in(each);
          }
          return Descend::No;
        }
        look_in(folder);
        return Descend::Yes;
      });
  return found;
}

std::vector<Copy> find_copies(os::Disk& disk, const Snapshot& snapshot, const Strings& more_folders) {
  Strings folders;
  for (const std::string& site : snapshot.python.site_folders) append(folders, wheel_folders(disk, site));
  append(folders, toolkit_library_folders(disk, snapshot.environment.prefix));
  for (const MistypedEntry& entry : snapshot.search.mistyped) {
    if (!entry.meant.empty()) folders.push_back(entry.meant);
  }
  append(folders, snapshot.search.newer_folders);
  for (const Framework& framework : snapshot.frameworks) append(folders, framework.search_folders);
  for (const std::string& entry : paths::split_list(
           snapshot.python.windows.packaged ? value_of(snapshot.variables.values, "PATH") : "")) {
    if (paths::is_absolute(entry)) folders.push_back(paths::tidy(entry));
  }
  for (const Toolkit& cudnn : snapshot.machine.cudnn) folders.push_back(cudnn.root);
  for (const Toolkit& toolkit : snapshot.machine.toolkits)
    append(folders, toolkit_library_folders(disk, toolkit.root));
  for (const auto& each : snapshot.machine.cached_libraries) folders.push_back(paths::parent(each.second));
  append(folders, more_folders);

  const Strings components = wanted_components(snapshot);
  const std::optional<int> machine = machine_of(disk, snapshot.environment.python);
  std::vector<Copy> copies;
  Strings seen;
  for (const std::string& folder : folders) {
    const std::string real_folder = disk.real_path(folder);
    if (real_folder.empty() || has(seen, real_folder) || paths::name(folder) == "stubs") continue;
    seen.push_back(real_folder);
    std::optional<Copy> copy;
    for (const std::string& path : disk.glob(folder, library_pattern(snapshot.platform))) {
      if (!has(components, before(component_of(paths::name(path)), "_"))) continue;
      const auto library = describe_library(disk, path);
      if (!library || library->machine != machine.value_or(library->machine)) continue;
      if (!copy)
        copy = {.crowded = is_crowded(disk, folder),
                .borrowed = is_borrowed(disk, snapshot, folder),
                .generation = generation_of(disk, folder)};
      copy->path = path;
      copy->soname = library->soname;
      copy->version = library->version;
      copies.push_back(*copy);
    }
  }
  return copies;
}

}  // namespace gpuvigil
