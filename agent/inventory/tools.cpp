#include "inventory/tools.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "installers/conda_records.hpp"
#include "inventory/own_variables.hpp"
#include "inventory/terminal.hpp"
#include "os/process.hpp"

namespace gpuvigil {

std::string own_command(os::Disk& disk, const StringMap& variables) {
  const std::string program = os::program_for_users();
  const std::string on_path = disk.find_program("gpuvigil", value_of(variables, "PATH"));
  return !on_path.empty() && paths::same(disk.real_path(on_path), program) ? "gpuvigil" : program;
}

Tools find_tools(os::Disk& disk, const Snapshot& snapshot, const Layout& layout, const os::User& user) {
  const Environment& environment = snapshot.environment;
  const StringMap& variables = snapshot.variables.values;
  const std::string& home = user.home;
  const std::string search_path =
      paths::join_list({value_of(variables, "PATH"), paths::parent(environment.python),
                        paths::join(home, ".local/bin"), paths::join(home, ".cargo/bin")},
                       paths::platform_of(home));
  CondaHistory history = parse_conda_history(disk.text(environment.prefix + "/conda-meta/history"));
  return {.installers = find_installers({disk, snapshot, home, search_path}),
          .externally_managed = layout.externally_managed,
          .self = snapshot.tools.self,
          .home = home,
          .user_site = layout.user_site,
          .variables_file = variables_file(disk, environment, layout),
          .startup_file = main_startup_file(user, variables),
          .conda_previous = std::move(history.previous)};
}

}  // namespace gpuvigil
