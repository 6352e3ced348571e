#include "inventory/environment.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"
#include "inventory/windows_environment.hpp"

namespace gpuvigil {
namespace {

bool is_venv(os::Disk& disk, const std::string& prefix) {
  // Before version 20, virtualenv wrote no pyvenv.cfg.
  return disk.is_file(prefix + "/pyvenv.cfg") || disk.is_file(prefix + "/bin/activate_this.py");
}

std::string default_interpreter(os::Disk& disk, const std::string& prefix) {
  for (const char* name : {"/bin/python", "/bin/python3", "/bin/python2"}) {
    if (disk.is_file(prefix + name)) return prefix + name;
  }
  return {};
}

/// "python3.11" or "python3.13t": the name of the interpreter's folders under lib.
std::string library_name(os::Disk& disk, const Environment& environment) {
  std::string program = trim(paths::name(disk.real_path(environment.python)), "dm");
  if (program.starts_with("python") && Version(program.substr(6)).size() >= 2 &&
      (environment.kind == EnvironmentKind::System ||
       disk.is_folder(environment.prefix + "/lib/" + program))) {
    return program;
  }
  std::string newest;
  for (const std::string& folder : disk.glob(environment.prefix + "/lib", "python*.*/")) {
    const std::string name = paths::name(folder);
    if (newest.empty() || Version(name.substr(6)) > Version(newest.substr(6))) newest = name;
  }
  return newest;
}

/// Those of CPython, Fedora and Debian. No prefix has the folders of more than one.
Strings site_folders_of(const std::string& prefix, const std::string& name) {
  Strings folders;
  if (prefix == "/usr") {
    for (const char* lib : {"/usr/local/lib64/", "/usr/local/lib/"})
      folders.push_back(lib + name + "/site-packages");
    folders.push_back("/usr/local/lib/" + name + "/dist-packages");
    folders.push_back("/usr/lib/" + before(name, ".") + "/dist-packages");
    folders.push_back("/usr/lib/" + name + "/dist-packages");
  }
  for (const char* lib : {"/lib/", "/lib64/"})
    folders.push_back(join({prefix, lib, name, "/site-packages"}, ""));
  return folders;
}

void add_import_folder(os::Disk& disk, Strings& import_path, const std::string& folder) {
  if (paths::is_absolute(folder) && disk.is_folder(folder)) add_once(import_path, disk.real_path(folder));
}

void complete_import_path(os::Disk& disk, const StringMap& variables, Layout& layout) {
  Strings& import_path = layout.import_path;
  for (const std::string& folder :
       paths::split_list(layout.isolated ? "" : value_of(variables, "PYTHONPATH"))) {
    add_import_folder(disk, import_path, folder);
  }
  for (const std::string& site : layout.site_folders) {
    add_import_folder(disk, import_path, site);
    for (const std::string& file : disk.glob(site, "*.pth")) {
      for (const std::string& line : lines_of(disk.text(file))) {
        if (line.starts_with('#') || line.starts_with("import ") || line.starts_with("import\t")) continue;
        add_import_folder(disk, import_path, paths::join(site, line));
      }
    }
  }
}

std::optional<Environment> identify_posix_environment(os::Disk& disk, const std::string& path) {
  std::string python;
  std::string prefix = path;
  if (!disk.is_folder(path)) {
    if (!paths::name(path).starts_with("python")) return std::nullopt;
    prefix = paths::parent(paths::parent(path));
    if (!is_venv(disk, prefix)) {
      python = disk.real_path(path);
      if (python.empty() || !paths::name(python).starts_with("python")) return std::nullopt;
      prefix = paths::parent(paths::parent(python));
    }
  }
  prefix = disk.real_path(prefix);
  if (prefix.empty()) return std::nullopt;

  const std::string usual = default_interpreter(disk, prefix);
  if (is_venv(disk, prefix)) {
    return Environment{prefix, prefix, usual.empty() ? prefix + "/bin/python" : usual, EnvironmentKind::Venv};
  }
  if (disk.is_folder(prefix + "/conda-meta")) {
    if (usual.empty()) return std::nullopt;
    return Environment{prefix, prefix, usual, EnvironmentKind::Conda};
  }
  if (python.empty() && !usual.empty()) python = disk.real_path(usual);
  if (python.empty()) return std::nullopt;
  // A wrapper script, such as one of pyenv's shims, has no standard library beside it.
  const auto has_library = [&](const char* lib) {
    return std::ranges::any_of(disk.glob(prefix + lib, "python*.*"),
                               [&](const std::string& folder) { return disk.is_file(folder + "/os.py"); });
  };
  if (!has_library("/lib") && !has_library("/lib64")) return std::nullopt;
  const bool owns_prefix =
      prefix != "/usr" && prefix != "/usr/local" && !usual.empty() && disk.real_path(usual) == python;
  if (owns_prefix) return Environment{prefix, prefix, usual, EnvironmentKind::Standalone};
  return Environment{python, prefix, python, EnvironmentKind::System};
}

}  // namespace

std::optional<Environment> identify_environment(os::Disk& disk, const std::string& path) {
  auto found = paths::is_windows(path) ? identify_windows_environment(disk, path)
                                       : identify_posix_environment(disk, path);
  if (!found || found->kind == EnvironmentKind::System || paths::is_within(path, found->prefix)) return found;
  const std::string named = paths::tidy(disk.is_folder(path) ? path : paths::parent(paths::parent(path)));
  const std::string link = paths::join(disk.real_path(paths::parent(named)), paths::name(named));
  if (!paths::same(link, found->prefix) && paths::same(disk.real_path(link), found->prefix))
    found->link = link;
  return found;
}

std::string identity_of(os::Disk& disk, const Environment& environment) {
  const std::string& prefix = environment.prefix;
  // A new file often gets the number of one that was just deleted, so a time counts too.
  const auto mark_of = [&](const std::string& file) {
    const os::FileInfo info = disk.stat(file);
    return std::to_string(info.identity) + " " + std::to_string(info.modified_ns);
  };
  switch (environment.kind) {
    case EnvironmentKind::Venv:
      return digest(
          mark_of(prefix + (disk.is_file(prefix + "/pyvenv.cfg") ? "/pyvenv.cfg" : "/bin/activate_this.py")));
    case EnvironmentKind::Conda:  // Its history begins with the time of its making.
      return digest(std::to_string(disk.stat(prefix + "/conda-meta").identity) +
                    before(disk.text(prefix + "/conda-meta/history", 64), "\n"));
    case EnvironmentKind::Standalone: return digest(mark_of(environment.python));
    default: return "system";
  }
}

Strings extent_of(const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  const std::string& prefix = environment.prefix;
  Strings extent;
  std::ranges::copy_if(snapshot.python.site_folders, std::back_inserter(extent),
                       [](const std::string& folder) { return folder.ends_with("-packages"); });
  if (environment.kind == EnvironmentKind::System) return extent;
  // conda's base environment also holds the others and the cache, and `python -m venv .` puts one in a
  // project.
  Strings others = snapshot.usage.projects;
  if (os::real_disk().is_folder(paths::join(prefix, "pkgs"))) others.push_back(prefix);
  if (std::ranges::none_of(others, [&](const std::string& each) { return paths::is_within(each, prefix); }))
    extent.push_back(prefix);
  for (const std::string& name : split("bin Scripts lib lib64 Lib Library DLLs conda-meta pyvenv.cfg", ' '))
    extent.push_back(paths::join(prefix, name));
  return extent;
}

std::string exact_python_version(os::Disk& disk, const std::string& include_folder,
                                 const std::string& version) {
  const Version exact(
      after(after(disk.text(paths::join(include_folder, "patchlevel.h")), "#define PY_VERSION "), "\""));
  return exact.size() == 3 && exact.text(2) == version ? exact.text(3) : version;
}

Layout layout_of(os::Disk& disk, const Environment& environment, const StringMap& variables,
                 const std::string& home) {
  if (paths::is_windows(environment.prefix)) {
    Layout layout = windows_layout_of(disk, environment, variables);
    layout.standard_library = paths::join(paths::parent(layout.windows_python.program), "Lib");
    complete_import_path(disk, variables, layout);
    return layout;
  }
  const std::string name = library_name(disk, environment);
  if (name.empty()) return {};

  std::string base = environment.prefix;
  bool sees_base = true;
  Layout layout;
  if (environment.kind == EnvironmentKind::Venv) {
    layout.site_folders = site_folders_of(environment.prefix, name);
    const std::string config = disk.text(environment.prefix + "/pyvenv.cfg");
    const std::string own_library = environment.prefix + "/lib/" + name;
    if (config.empty()) {
      base = trim(disk.text(own_library + "/orig-prefix.txt"));
      sees_base = !base.empty() && !disk.is_file(own_library + "/no-global-site-packages.txt");
    } else {
      base = paths::parent(disk.real_path(field_of(config, "home", '=')));
      sees_base = lower(field_of(config, "include-system-site-packages", '=')) == "true";
    }
  } else {
    layout.externally_managed = disk.is_file(base + "/lib/" + name + "/EXTERNALLY-MANAGED");
  }

  if (sees_base && value_of(variables, "PYTHONNOUSERSITE").empty()) {
    const std::string user_base = value_of(variables, "PYTHONUSERBASE");
    layout.user_site = (user_base.empty() ? home + "/.local" : user_base) + "/lib/" + name + "/site-packages";
    layout.site_folders.push_back(layout.user_site);
    if (disk.is_folder(layout.user_site)) layout.user_site = disk.real_path(layout.user_site);
  }
  if (sees_base) append(layout.site_folders, site_folders_of(base, name));
  complete_import_path(disk, variables, layout);

  layout.python_version = Version(name.substr(6)).text(2);
  layout.standard_library = base + "/lib/" + name;
  for (const std::string& folder : disk.glob(base + "/include", name + "*")) {
    layout.python_version = exact_python_version(disk, folder, layout.python_version);
    if (disk.is_file(folder + "/Python.h")) layout.header = folder + "/Python.h";
  }
  return layout;
}

}  // namespace gpuvigil
