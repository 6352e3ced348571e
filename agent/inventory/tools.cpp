#include "inventory/tools.hpp"

#include "inventory/activation.hpp"
#include "inventory/conda.hpp"
#include "inventory/terminal.hpp"
#include "model/paths.hpp"

namespace gpuvigil {
namespace {

/// The tool that last changed the environment if it can be found, else any of its kind.
std::string find_conda(os::Disk& disk, const std::string& last_tool, const StringMap& variables,
                       const std::string& search_path) {
  Strings names = {"conda", "mamba", "micromamba"};
  if (has(names, paths::name(last_tool))) {
    if (paths::is_absolute(last_tool) && disk.stat(last_tool).executable()) return last_tool;
    names.insert(names.begin(), paths::name(last_tool));
  }
  for (const std::string& name : names) {
    for (const char* variable : {"CONDA_EXE", "MAMBA_EXE"}) {
      std::string program = value_of(variables, variable);
      if (paths::name(program) == name && disk.stat(program).executable()) return program;
    }
    if (std::string program = disk.find_program(name, search_path); !program.empty()) return program;
  }
  return last_tool.empty() ? "" : names.front();
}

}  // namespace

Tools find_tools(os::Disk& disk, const Environment& environment, const Layout& layout,
                 const StringMap& variables, const os::User& user) {
  const std::string& home = user.home;
  const std::string search_path = join(
      {value_of(variables, "PATH"), environment.prefix + "/bin", home + "/.local/bin", home + "/.cargo/bin"},
      ":");
  CondaHistory history = parse_conda_history(disk.text(environment.prefix + "/conda-meta/history"));
  return {.uv = disk.find_program("uv", search_path),
          .conda = find_conda(disk, history.last_tool, variables, search_path),
          .conda_forge = history.conda_forge,
          .pixi = disk.is_file(environment.prefix + "/conda-meta/pixi"),
          .externally_managed = layout.externally_managed,
          .user_site = layout.user_site,
          .activation_file = activation_file(disk, environment),
          .startup_file = main_startup_file(user),
          .conda_previous = std::move(history.previous)};
}

}  // namespace gpuvigil
