#include "inventory/windows_environment.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"

namespace gpuvigil {
namespace {

constexpr std::string_view store_mark = "/windowsapps/pythonsoftwarefoundation.python.";

/// "3.10" from python310.dll; empty if the folder has no such file.
std::string version_from_dll(os::Disk& disk, const std::string& folder) {
  for (const std::string& path : disk.glob(folder, "python*.dll")) {
    const std::string digits = Version(paths::name(path).substr(6)).text(1);
    if (digits.size() >= 2) return digits.substr(0, 1) + "." + digits.substr(1);
  }
  return {};
}

/// Where the Store has unpacked that version. The folder changes with each update.
std::string store_root(os::Disk& disk, const std::string& version) {
  const std::string key =
      R"(HKEY_CURRENT_USER\Software\Classes\Local Settings\Software\Microsoft\Windows\CurrentVersion\AppModel\Repository\Packages)";
  std::string root;
  for (const std::string& package : disk.registry(key).subkeys) {
    if (!package.starts_with("PythonSoftwareFoundation.Python." + version + "_")) continue;
    root = value_of(disk.registry(join({key, package}, "\\")).values, "PACKAGEROOTFOLDER");
  }
  return root;
}

/// The Python install manager keeps launchers in a folder bin, each beside a file that names what it starts.
std::string behind_launcher(os::Disk& disk, const std::string& launcher) {
  const std::string target = trim(disk.text(launcher + ".__target__"));
  return paths::is_absolute(target) ? paths::parent(target) : "";
}

/// WindowsApps\python.exe is the alias of the install manager or of some Store Python, or else only opens the
/// Store.
std::string behind_alias(os::Disk& disk, const std::string& aliases, const std::string& program) {
  std::string found;
  if (!disk.glob(aliases, "PythonSoftwareFoundation.PythonManager_*").empty())
    found =
        behind_launcher(disk, paths::join(paths::parent(paths::parent(aliases)), "Python/bin/" + program));
  if (!found.empty()) return found;
  for (const std::string& folder : disk.glob(aliases, "PythonSoftwareFoundation.Python.*")) {
    if (disk.is_file(paths::join(folder, program))) found = folder;
  }
  return found;
}

/// The embedded distribution's list of folders; empty for any other.
std::string path_file(os::Disk& disk, const std::string& base) {
  const Strings files = disk.glob(base, "python*._pth");
  return files.empty() ? "" : files.back();  // python310._pth outranks python._pth.
}

void follow_path_file(os::Disk& disk, const std::string& file, Layout& layout) {
  const std::string base = paths::parent(file);
  for (const std::string& line : lines_of(disk.text(file))) {
    if (line == "import site") layout.site_folders.push_back(paths::join(base, "Lib/site-packages"));
    if (line.starts_with('#') || line.starts_with("import ")) continue;
    const std::string folder = paths::tidy(paths::join(base, line));
    if (disk.is_folder(folder)) add_once(layout.import_path, disk.real_path(folder));
    if (lower(paths::name(folder)) == "site-packages") add_once(layout.site_folders, folder);
  }
}

std::string user_site_of(const StringMap& variables, const std::string& version, bool packaged) {
  std::string base = value_of(variables, "PYTHONUSERBASE");
  if (base.empty() && packaged) {
    base = paths::join(
        value_of(variables, "LOCALAPPDATA"),
        "Packages/PythonSoftwareFoundation.Python." + version + "_qbz5n2kfra8p0/LocalCache/local-packages");
  }
  if (base.empty()) base = paths::join(value_of(variables, "APPDATA"), "Python");
  return paths::is_absolute(base)
             ? paths::join(base, "Python" + replace_all(version, ".", "") + "/site-packages")
             : "";
}

}  // namespace

bool is_store_python(const std::string& path) { return contains(paths::folded(path), store_mark); }

std::optional<Environment> identify_windows_environment(os::Disk& disk, const std::string& path) {
  const bool is_program = !disk.is_folder(path);
  if (is_program && !matches("python*.exe", lower(paths::name(path)))) return std::nullopt;
  std::string folder = is_program ? paths::parent(paths::tidy(path)) : path;
  if (lower(paths::name(folder)) == "scripts" && is_program) folder = paths::parent(folder);
  if (lower(paths::name(folder)).starts_with("pythonsoftwarefoundation.pythonmanager_"))
    folder = paths::parent(folder);
  if (const std::string target = is_program ? behind_launcher(disk, path) : ""; !target.empty())
    folder = target;
  if (lower(paths::name(folder)) == "windowsapps")
    folder = behind_alias(disk, folder, is_program ? paths::name(path) : "python.exe");
  const std::string prefix = folder.empty() ? "" : disk.real_path(folder);
  if (prefix.empty()) return std::nullopt;

  const auto holds = [&](const char* file) { return disk.is_file(paths::join(prefix, file)); };
  if (holds("pyvenv.cfg") || holds("Scripts/activate_this.py")) {
    // One that was made under WSL has bin instead.
    if (!disk.is_folder(paths::join(prefix, "Scripts"))) return std::nullopt;
    return Environment{prefix, prefix, paths::join(prefix, "Scripts/python.exe"), EnvironmentKind::Venv};
  }
  if (!holds("python.exe")) return std::nullopt;
  const bool conda = disk.is_folder(paths::join(prefix, "conda-meta"));
  if (!conda && !holds("Lib/os.py") && !is_store_python(prefix) && path_file(disk, prefix).empty())
    return std::nullopt;
  return Environment{prefix, prefix, paths::join(prefix, "python.exe"),
                     conda ? EnvironmentKind::Conda : EnvironmentKind::Standalone};
}

Layout windows_layout_of(os::Disk& disk, const Environment& environment, const StringMap& variables) {
  Layout layout;
  std::string base = environment.prefix;
  std::string config;
  bool sees_base = true;
  if (environment.kind == EnvironmentKind::Venv) {
    config = disk.text(paths::join(base, "pyvenv.cfg"));
    layout.site_folders = {paths::join(base, "Lib/site-packages")};
    sees_base = lower(field_of(config, "include-system-site-packages", '=')) == "true";
    base = paths::tidy(field_of(config, "home", '='));
  }

  WindowsPython& python = layout.windows_python;
  python.packaged = is_store_python(base);
  std::string version = python.packaged ? Version(after(paths::folded(base), store_mark)).text(2)
                                        : version_from_dll(disk, base);
  if (const std::string root = python.packaged ? store_root(disk, version) : ""; !root.empty()) base = root;
  python.program = paths::join(base, "python.exe");
  // Before 3.7.2, a venv had a copy of the interpreter and not a launcher.
  if (const std::string own = version_from_dll(disk, paths::join(environment.prefix, "Scripts"));
      !own.empty()) {
    python.program = environment.python;
    version = own;
  }
  for (const char* key : {"version", "version_info"}) {
    if (const Version written(field_of(config, key, '=')); version.empty() && !written.empty())
      version = written.text(2);
  }
  layout.python_version = exact_python_version(disk, paths::join(base, "include"), version);
  if (Version(version) >= Version("3.8") && disk.is_folder(paths::join(base, "conda-meta"))) {
    python.dll_folders = activation_folders(base, EnvironmentKind::Conda);
    python.dll_folders.erase(python.dll_folders.begin());
  }

  if (const std::string file = sees_base ? path_file(disk, base) : ""; !file.empty()) {
    layout.isolated = true;
    follow_path_file(disk, file, layout);
    return layout;
  }
  if (sees_base && value_of(variables, "PYTHONNOUSERSITE").empty())
    layout.user_site = user_site_of(variables, version, python.packaged);
  if (!layout.user_site.empty()) layout.site_folders.push_back(layout.user_site);
  if (sees_base) layout.site_folders.push_back(paths::join(base, "Lib/site-packages"));
  layout.externally_managed =
      environment.kind != EnvironmentKind::Venv && disk.is_file(paths::join(base, "Lib/EXTERNALLY-MANAGED"));
  return layout;
}

Strings activation_folders(const std::string& prefix, EnvironmentKind kind) {
  if (kind == EnvironmentKind::Venv) return {paths::join(prefix, "Scripts")};
  if (kind != EnvironmentKind::Conda) return {};
  Strings folders = {prefix};
  for (const char* inner : {"Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"})
    folders.push_back(paths::join(prefix, inner));
  return folders;
}

}  // namespace gpuvigil
