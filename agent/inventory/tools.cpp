#include "inventory/tools.hpp"

#include "inventory/activation.hpp"
#include "inventory/conda.hpp"
#include "inventory/terminal.hpp"
#include "model/paths.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

/// "conda" for conda, conda.exe and conda-script.py alike.
std::string tool_name(const std::string& path) {
  return before(before(lower(paths::name(path)), "."), "-script");
}

/// The tool that last changed the environment if it can be found, else any of its kind.
std::string find_conda(os::Disk& disk, const std::string& last_tool, const StringMap& variables,
                       const std::string& search_path) {
  Strings names = {"conda", "mamba", "micromamba"};
  if (has(names, tool_name(last_tool))) {
    names.insert(names.begin(), tool_name(last_tool));
    if (std::string program = disk.find_program(names[0], paths::parent(last_tool)); !program.empty())
      return program;
  }
  for (const std::string& name : names) {
    for (const char* variable : {"CONDA_EXE", "MAMBA_EXE"}) {
      std::string program = value_of(variables, variable);
      if (tool_name(program) == name && disk.stat(program).executable()) return program;
    }
    if (std::string program = disk.find_program(name, search_path); !program.empty()) return program;
  }
  return last_tool.empty() ? "" : names.front();
}

/// The lines that are no comments, of the files that exist.
Strings settings_in(os::Disk& disk, const std::string& folder, const Strings& files) {
  Strings lines;
  for (const std::string& file : files) append(lines, lines_of(disk.text(paths::join(folder, file))));
  std::erase_if(lines, [](const std::string& line) { return line[0] == '#' || line[0] == ';'; });
  return lines;
}

bool names_conda_forge(os::Disk& disk, const std::string& prefix, const std::string& home) {
  const Strings lines = settings_in(
      disk, home,
      {".condarc", ".mambarc", ".conda/.condarc", ".config/conda/.condarc", prefix + "/.condarc"});
  return std::ranges::any_of(
      lines, [](const std::string& line) { return line[0] == '-' && contains(line, "conda-forge"); });
}

/// uv does not read pip's settings.
std::string pip_mirror(os::Disk& disk, const std::string& prefix, const std::string& home) {
  const bool windows = paths::is_windows(home);
  const Strings of_uv = settings_in(
      disk, home,
      windows ? Strings{"AppData/Roaming/uv/uv.toml"} : Strings{".config/uv/uv.toml", "/etc/uv/uv.toml"});
  if (contains(join(of_uv, "\n"), "index")) return {};
  const Strings files =
      windows ? Strings{prefix + "/pip.ini", "AppData/Roaming/pip/pip.ini", "pip/pip.ini"}
              : Strings{prefix + "/pip.conf", ".config/pip/pip.conf", ".pip/pip.conf", "/etc/pip.conf"};
  const std::string text = replace_all(join(settings_in(disk, home, files), "\n"), "index_url", "index-url");
  const std::string index = field_of(text, "index-url", '=');
  return index.find_first_of("@?") == std::string::npos ? index : "";
}

StringMap other_locked_versions(const std::string& lock, const Snapshot& snapshot) {
  std::map<std::string, Strings> versions;  // A lock has one for each kind of system.
  std::string name;
  for (const std::string& line : lines_of(lock)) {
    if (line.starts_with("name = ")) name = field_of(line, "name", '=');
    if (line.starts_with("version = ")) versions[name].push_back(field_of(line, "version", '='));
  }
  StringMap others;
  for (const Package& package : snapshot.packages) {
    const Strings& locked = versions[package.name];
    if (!locked.empty() && !has(locked, package.version)) others[package.name] = locked.back();
  }
  return others;
}

}  // namespace

std::string own_command(os::Disk& disk, const StringMap& variables) {
  const std::string program = os::program_for_users();
  const std::string on_path = disk.find_program("gpuvigil", value_of(variables, "PATH"));
  return !on_path.empty() && paths::same(disk.real_path(on_path), program) ? "gpuvigil" : program;
}

Tools find_tools(os::Disk& disk, const Snapshot& snapshot, const Layout& layout, const os::User& user) {
  const Environment& environment = snapshot.environment;
  const StringMap& variables = snapshot.variables.values;
  const std::string lock_file = paths::join(paths::parent(environment.prefix), "uv.lock");
  const bool in_project = paths::name(environment.prefix) == ".venv" && disk.is_file(lock_file);
  const std::string& home = user.home;
  const std::string search_path =
      paths::join_list({value_of(variables, "PATH"), paths::parent(environment.python),
                        paths::join(home, ".local/bin"), paths::join(home, ".cargo/bin")},
                       paths::platform_of(home));
  CondaHistory history = parse_conda_history(disk.text(environment.prefix + "/conda-meta/history"));
  return {.uv = disk.find_program("uv", search_path),
          .conda = find_conda(disk, history.last_tool, variables, search_path),
          .conda_forge = history.conda_forge,
          .forge_configured = names_conda_forge(disk, environment.prefix, home),
          .pip_index = pip_mirror(disk, environment.prefix, home),
          .lock_file = in_project ? lock_file : "",
          .locked = in_project ? other_locked_versions(disk.text(lock_file), snapshot) : StringMap(),
          .pixi = disk.is_file(environment.prefix + "/conda-meta/pixi"),
          .externally_managed = layout.externally_managed,
          .self = own_command(os::real_disk(), variables),
          .home = home,
          .user_site = layout.user_site,
          .activation_file = activation_file(disk, environment),
          .startup_file = main_startup_file(user),
          .conda_previous = std::move(history.previous)};
}

}  // namespace gpuvigil
