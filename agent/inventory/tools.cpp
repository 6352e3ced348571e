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

}  // namespace

std::string own_command(os::Disk& disk, const StringMap& variables) {
  const std::string program = os::program_for_users();
  const std::string on_path = disk.find_program("gpuvigil", value_of(variables, "PATH"));
  return !on_path.empty() && paths::same(disk.real_path(on_path), program) ? "gpuvigil" : program;
}

Tools find_tools(os::Disk& disk, const Environment& environment, const Layout& layout,
                 const StringMap& variables, const os::User& user) {
  const std::string& home = user.home;
  const std::string search_path =
      paths::join_list({value_of(variables, "PATH"), paths::parent(environment.python),
                        paths::join(home, ".local/bin"), paths::join(home, ".cargo/bin")},
                       paths::platform_of(home));
  CondaHistory history = parse_conda_history(disk.text(environment.prefix + "/conda-meta/history"));
  return {.uv = disk.find_program("uv", search_path),
          .conda = find_conda(disk, history.last_tool, variables, search_path),
          .conda_forge = history.conda_forge,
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
