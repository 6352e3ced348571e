#include "inventory/discovery.hpp"

#include "inventory/environment.hpp"
#include "inventory/permissions.hpp"
#include "inventory/walk.hpp"
#include "inventory/windows_discovery.hpp"
#include "model/paths.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

/// Collects the paths that the user's tools list. Most will turn out not to exist.
class Listed {
 public:
  Listed(os::Disk& disk, const DiscoveryRequest& request) : disk_(disk), request_(request) {
    for (const std::string& path : request.added) add(path);
    add_from_path();
    add_conda();
    add(variable("VIRTUAL_ENV", ""));
    if (windows_) {
      for (const std::string& path : registered_pythons(disk, request.variables)) add(path);
      add_children(paths::join(request.home, "Envs"));
      for (const char* inner : {"/uv/data/python", "/uv/data/tools"})
        add_children(variable("APPDATA", "") + inner);
    }
    const std::string data = windows_ ? variable("APPDATA", "") : variable("XDG_DATA_HOME", "~/.local/share");
    const std::string poetry =
        variable("POETRY_CACHE_DIR", windows_ ? variable("LOCALAPPDATA", "") + "/pypoetry/Cache"
                                              : variable("XDG_CACHE_HOME", "~/.cache") + "/pypoetry");
    add_children(variable("PIXI_HOME", "~/.pixi") + "/envs");
    add_children(variable("PYENV_ROOT", windows_ ? "~/.pyenv/pyenv-win" : "~/.pyenv") + "/versions");
    add_children(variable("UV_PYTHON_INSTALL_DIR", data + "/uv/python"));
    add_children(variable("UV_TOOL_DIR", data + "/uv/tools"));
    add_children(variable("POETRY_VIRTUALENVS_PATH", poetry + "/virtualenvs"));
    add_children(variable("WORKON_HOME", "~/.virtualenvs"));
    add_children(data + "/virtualenvs");
  }

  const Strings& all() const { return paths_; }

 private:
  std::string variable(const std::string& name, const std::string& fallback) const {
    const std::string value = value_of(request_.variables, name);
    return paths::expand_home(value.empty() ? fallback : value, request_.home);
  }

  bool is_usable(const std::string& path) const {
    return paths::is_absolute(path) && paths::is_windows(path) == windows_;
  }

  void add(const std::string& path) {
    if (is_usable(path)) add_once(paths_, path);
  }

  void add_children(const std::string& folder) {
    if (!is_usable(folder)) return;
    for (const std::string& child : disk_.glob(folder, "*")) add(child);
  }

  void add_from_path() {
    for (const std::string& folder : paths::split_list(variable("PATH", ""))) {
      if (!paths::is_absolute(folder)) continue;
      if (windows_) {
        if (disk_.is_file(paths::join(folder, "python.exe"))) add(paths::join(folder, "python.exe"));
        continue;
      }
      for (const std::string& program : disk_.glob(folder, "python*")) {
        if (paths::name(program).find_first_not_of("0123456789.t", 6) == std::string::npos) add(program);
      }
    }
  }

  void add_conda() {
    const std::string& home = request_.home;
    for (const std::string& line : lines_of(disk_.text(home + "/.conda/environments.txt"))) add(line);
    add(variable("CONDA_PREFIX", ""));
    add_children(home + "/.conda/envs");
    for (const char* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"}) {
      for (const std::string& folder : paths::split_list(variable(name, ""))) add_children(folder);
    }
    for (const char* file : {"/.condarc", "/.conda/.condarc", "/.config/conda/.condarc", "/.mambarc"}) {
      for (const std::string& folder : envs_dirs(disk_.text(home + file))) {
        add_children(paths::expand_home(folder, home));
      }
    }

    Strings roots = {variable("MAMBA_ROOT_PREFIX", "~/.local/share/mamba"), "/opt/conda",
                     paths::parent(paths::parent(variable("CONDA_EXE", "")))};
    Strings parents = {home, "/opt", "/usr/local", "/usr/share"};
    if (windows_) {
      parents = {home, variable("LOCALAPPDATA", ""), variable("PROGRAMDATA", ""),
                 paths::parent(variable("SYSTEMROOT", ""))};
      roots[1] = paths::join(variable("APPDATA", ""), "mamba");
      add_children(paths::join(variable("LOCALAPPDATA", ""), "conda/conda/envs"));
    }
    for (const std::string& parent : parents) {
      for (const char* name : {"anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba"}) {
        roots.push_back(paths::join(parent, name));
      }
    }
    for (const std::string& root : roots) {
      if (!paths::is_absolute(root) || !disk_.is_folder(root)) continue;
      add(root);
      add_children(root + "/envs");
    }
  }

  /// The YAML list under `envs_dirs`, on one line or on several.
  static Strings envs_dirs(const std::string& condarc) {
    Strings folders;
    bool inside = false;
    for (const std::string& raw : lines_of(condarc)) {
      const std::string line = trim(before(raw, " #"));
      if (line.starts_with('#')) continue;
      if (!line.starts_with('-')) inside = trim(before(line, ":")) == "envs_dirs";
      if (!inside) continue;
      append(folders, line.starts_with('-') ? Strings{line.substr(1)} : split(after(line, ":"), ','));
    }
    for (std::string& folder : folders) folder = trim(folder, " \t\"'[]");
    return folders;
  }

  os::Disk& disk_;
  const DiscoveryRequest& request_;
  bool windows_ = paths::is_windows(request_.home);
  Strings paths_;
};

Strings search_home(os::Disk& disk, const std::string& home) {
  Strings found;
  walk_folders(disk, {home}, {.depth = 4, .folders = 4000, .time = std::chrono::seconds(2)},
               [&](const std::string& folder) {
                 if (paths::name(folder) == ".pixi") {
                   append(found, disk.glob(folder + "/envs", "*/"));
                   return Descend::No;
                 }
                 // Not through `disk`: the walk's listings already tell when one appears.
                 os::Disk& quiet = os::real_disk();
                 const bool has_programs = paths::is_windows(home) ? quiet.is_folder(folder + "/Scripts") ||
                                                                         quiet.is_file(folder + "/python.exe")
                                                                   : quiet.is_folder(folder + "/bin");
                 if (folder != home && has_programs && identify_environment(quiet, folder)) {
                   found.push_back(folder);
                   append(found, quiet.glob(folder + "/envs", "*/"));
                   return Descend::No;
                 }
                 const std::string name = paths::name(folder);
                 const bool hidden = folder != home && name.starts_with('.') && !contains(name, "env");
                 return hidden || name == ".pyenv" ? Descend::No : Descend::Yes;
               });
  return found;
}

}  // namespace

DiscoveryRequest discovery_request(const StringMap& variables, const Choices& choices, bool search_home) {
  return {.variables = variables,
          .home = os::current_user().home,
          .added = choices.added,
          .trusted = choices.trusted,
          .drives = os::fixed_drives(),
          .search_home = search_home};
}

std::vector<Environment> discover(os::Disk& disk, const DiscoveryRequest& request) {
  std::vector<Environment> environments;
  const auto add = [&](const Strings& candidates, bool listed) {
    for (const std::string& candidate : candidates) {
      auto environment = identify_environment(disk, candidate);
      const auto same = [&](const Environment& each) { return paths::same(each.path, environment->path); };
      if (!environment || first_where(environments, same) != nullptr) continue;
      environment->trusted = listed || paths::among(request.trusted, environment->path);
      environments.push_back(std::move(*environment));
    }
  };
  add(Listed(disk, request).all(), true);
  add(request.trusted, true);
  if (request.search_home) {
    add(search_home(disk, request.home), false);
    add(embedded_pythons(disk, request.drives), false);
    Strings known = request.known;
    std::erase_if(known, [&](const std::string& path) {
      return !paths::is_within(path, request.home) && !is_portable_python(path);
    });
    add(known, false);
  }
  // One that may no longer be read is still there.
  for (const Strings* named : {&request.known, &request.added, &request.trusted}) {
    for (const std::string& path : *named) {
      if (std::ranges::find(environments, path, &Environment::path) == environments.end() &&
          !disk.is_file(path) && !refused_part(disk, path).empty())
        environments.push_back({path, path});
    }
  }
  std::ranges::sort(environments, {}, &Environment::path);
  return environments;
}

}  // namespace gpuvigil
