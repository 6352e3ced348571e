#include "inventory/projects.hpp"

#include <deque>

#include "base/paths.hpp"
#include "os/system.hpp"

namespace gpuvigil {

namespace {

constexpr size_t most_subfolders = 200;  // So many are classes or runs, unless there is code beside them.

struct SourceLimits {
  int depth;
  size_t folders;
  size_t files;
};

/// The agent watches what it reads, and a command that the user has started can take its time.
constexpr SourceLimits limits_of_agent = {8, 1000, 2000};
constexpr SourceLimits limits_of_commands = {32, 50'000, 50'000};

constexpr std::uint64_t largest_source = std::uint64_t{2} << 20;
constexpr std::uint64_t largest_notebook = std::uint64_t{100} << 20;

Strings sources_in(os::Disk& disk, const std::string& folder) {
  Strings files = disk.glob(folder, "*.py");
  append(files, disk.glob(folder, "*.ipynb"));
  return files;
}

bool looks_like_project(os::Disk& disk, const std::string& folder) {
  return !sources_in(disk, folder).empty() || disk.is_file(folder + "/pyproject.toml") ||
         disk.is_file(folder + "/requirements.txt") || disk.is_folder(folder + "/.git");
}

/// `python -m venv .` puts the environment's folders among the project's.
bool has_code_of_its_own(os::Disk& disk, const std::string& venv) {
  return looks_like_project(disk, venv) || !sources_in(disk, venv + "/src").empty();
}

/// A venv that lies in the home folder, or among others of its kind, belongs to no project.
bool holds_as_project(os::Disk& disk, const std::string& venv, const Snapshot& snapshot) {
  const std::string folder = paths::parent(venv);
  if (paths::is_within(snapshot.tools.home, folder) || paths::same(folder, os::temporary_folder()))
    return false;
  const std::string name = paths::name(venv);
  const bool below_root = paths::parent(paths::parent(folder)) == paths::parent(folder);
  return name == ".venv" || (has(Strings{"venv", ".env", "env"}, name) && !below_root) ||
         looks_like_project(disk, folder);
}

/// Environments, and the projects that have one of their own, are not this one's code.
bool is_foreign(os::Disk& disk, const std::string& folder) {
  const std::string name = paths::name(folder);
  if (name.starts_with('.') ||
      has(Strings{"__pycache__", "node_modules", "site-packages", "build", "wandb"}, name))
    return true;
  if (has(Strings{"bin", "Scripts", "share"}, name) &&
      disk.is_file(paths::join(paths::parent(folder), "pyvenv.cfg")))
    return true;
  return std::ranges::any_of(
      Strings{"pyvenv.cfg", "conda-meta", ".venv/pyvenv.cfg", "venv/pyvenv.cfg", "python.exe"},
      [&](const std::string& mark) {
        return disk.stat(paths::join(folder, mark)).kind != os::FileKind::Absent;
      });
}

class SourceWalk {
 public:
  SourceWalk(os::Disk& disk, os::Disk& watched, SourceLimits limits)
      : disk_(disk), watched_(watched), limits_(limits) {}

  void walk(const std::string& project) {
    std::deque<Place> queue = {{project, 0, true}};
    bool is_deeper = false;
    for (; !queue.empty(); queue.pop_front()) {
      if (++folders_ > limits_.folders || is_cut_) break;
      const Place place = queue.front();
      const bool has_code = add_files(place, project) || place.depth == 0;
      const Strings children = (has_code ? watched_ : disk_).glob(place.folder, "*/");
      if (children.size() > most_subfolders && !has_code && sources_in(disk_, children.front()).empty())
        continue;
      for (const std::string& child : children) {
        if (queue.size() > limits_.folders || is_foreign(disk_, child)) continue;
        if (place.depth < limits_.depth) queue.push_back({child, place.depth + 1, has_code});
        is_deeper = is_deeper || (place.depth == limits_.depth && has_code);
      }
    }
    if (!queue.empty() || is_cut_ || is_deeper)
      found.left_out.push_back(msg(
          "project.too-large", {project, std::to_string(limits_.files), std::to_string(limits_.folders)}));
  }

  ProjectFiles found;

 private:
  struct Place {
    std::string folder;
    int depth = 0;
    bool beside_code = false;
  };

  bool add_files(const Place& place, const std::string& project) {
    const Strings files = sources_in(place.beside_code ? watched_ : disk_, place.folder);
    if (!files.empty() && !place.beside_code) sources_in(watched_, place.folder);
    for (const std::string& path : files) {
      is_cut_ = found.files.size() >= limits_.files;
      if (is_cut_) break;
      const os::FileInfo info = watched_.stat(path);
      if (info.size > (path.ends_with(".py") ? largest_source : largest_notebook)) {
        found.left_out.push_back(msg("project.large-file", {path}));
      } else if (info.kind == os::FileKind::File) {
        found.files.push_back(
            {path, project, std::to_string(info.size) + " " + std::to_string(info.modified_ns)});
      }
    }
    return !files.empty();
  }

  os::Disk& disk_;
  os::Disk& watched_;
  SourceLimits limits_;
  size_t folders_ = 0;
  bool is_cut_ = false;
};

}  // namespace

Strings find_projects(os::Disk& disk, const Snapshot& snapshot, const Strings& named) {
  const Environment& environment = snapshot.environment;
  Strings projects;
  if (environment.kind == EnvironmentKind::Venv) {
    if (has_code_of_its_own(disk, environment.prefix) &&
        !paths::is_within(snapshot.tools.home, environment.prefix)) {
      projects.push_back(environment.prefix);
    } else if (holds_as_project(disk, environment.prefix, snapshot)) {
      projects.push_back(paths::parent(environment.prefix));
    }
  }
  if (!environment.link.empty() && paths::same(disk.real_path(environment.link), environment.prefix) &&
      holds_as_project(disk, environment.link, snapshot))
    add_once(projects, paths::parent(environment.link));
  for (const auto& [name, setup] : snapshot.tools.installers) {
    if (!setup.lock_file.empty() && !paths::is_within(snapshot.tools.home, paths::parent(setup.lock_file)))
      add_once(projects, paths::parent(setup.lock_file));
  }
  for (const std::string& folder : named) add_once(projects, folder);
  return projects;
}

ProjectFiles list_sources(os::Disk& disk, os::Disk& watched, const Strings& projects, bool by_agent) {
  SourceWalk walk(disk, watched, by_agent ? limits_of_agent : limits_of_commands);
  for (const std::string& project : projects) {
    if (!watched.is_folder(project)) walk.found.left_out.push_back(msg("project.absent", {project}));
    walk.walk(project);
  }
  return std::move(walk.found);
}

std::string digest_of(const ProjectFiles& project) {
  std::string stamps;
  for (const SourceFile& file : project.files) stamps.append(file.path).append(file.stamp);
  return digest(stamps);
}

}  // namespace gpuvigil
