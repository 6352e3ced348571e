#include "inventory/windows_discovery.hpp"

#include "base/paths.hpp"
#include "inventory/walk.hpp"
#include "inventory/windows_environment.hpp"

namespace gpuvigil {
namespace {

Strings keys_below(os::Disk& disk, const std::string& key) {
  Strings keys;
  for (const std::string& name : disk.registry(key).subkeys) keys.push_back(join({key, name}, "\\"));
  return keys;
}

}  // namespace

Strings registered_pythons(os::Disk& disk, const StringMap& variables) {
  Strings prefixes = disk.glob(paths::join(value_of(variables, "LOCALAPPDATA"), "Microsoft/WindowsApps"),
                               "PythonSoftwareFoundation.Python.*");
  // The install manager does not register a runtime if another of its version is registered already.
  append(prefixes, disk.glob(paths::join(value_of(variables, "LOCALAPPDATA"), "Python"), "python*-*/"));
  for (const char* root : {R"(HKEY_CURRENT_USER\Software\Python)", R"(HKEY_LOCAL_MACHINE\Software\Python)",
                           R"(HKEY_LOCAL_MACHINE\Software\WOW6432Node\Python)"}) {
    for (const std::string& company : keys_below(disk, root)) {
      for (const std::string& tag : keys_below(disk, company)) {
        const StringMap values = disk.registry(tag + "\\InstallPath").values;
        const std::string path = value_of(values, values.contains("") ? "" : "EXECUTABLEPATH");
        // A Store Python is known by its aliases, whose folder outlasts its updates.
        if (!is_store_python(path)) prefixes.push_back(path);
      }
    }
  }
  return prefixes;
}

bool is_portable_python(const std::string& folder) {
  return matches("python_embed*ed", lower(paths::name(folder)));
}

Strings embedded_pythons(os::Disk& disk, const Strings& drives) {
  Strings found;
  walk_folders(disk, drives, {.depth = 4, .folders = 2000, .time = std::chrono::seconds(10)},
               [&](const std::string& folder) {
                 if (is_portable_python(folder)) found.push_back(folder);
                 const bool is_python = os::real_disk().is_file(paths::join(folder, "python.exe"));
                 return is_python || paths::name(folder).starts_with('.') ? Descend::No : Descend::Yes;
               });
  return found;
}

Strings wsl_distributions(os::Disk& disk) {
  Strings names;
  for (const std::string& key :
       keys_below(disk, R"(HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Lxss)")) {
    const std::string name = value_of(disk.registry(key).values, "DISTRIBUTIONNAME");
    if (!name.empty() && !name.starts_with("docker-desktop")) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace gpuvigil
