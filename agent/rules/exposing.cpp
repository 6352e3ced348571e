// On Linux there are two ways to show a framework a library without touching any other environment: a
// link in a folder of its own that is on its run path, and LD_LIBRARY_PATH in the activation script.
// The link also works where nothing is activated, as in an editor; the variable is what people expect
// for a toolkit.
//
// On Windows links need special rights, so files are copied, and folders are added by `gpuvigil path`.
// `setx` is never advised: it cuts PATH off at 1,024 characters.
#include "rules/exposing.hpp"

#include "model/messages.hpp"
#include "model/paths.hpp"
#include "rules/installers.hpp"

namespace gpuvigil {
namespace {

std::vector<Command> link_commands(const Framework& framework, const std::vector<Donor>& donors) {
  if (donors.empty()) return {};
  std::string line = "ln -sf";
  Strings patterns;
  for (const Donor& donor : donors) {
    for (const std::string& family : donor.families.empty() ? Strings{""} : donor.families) {
      line += " " + shell_quote(donor.folder) + "/lib" + family + "*.so*";
      patterns.push_back(donor.folder + "/lib" + family + "*.so*");
    }
  }
  Command command = {"sh", "-c", line + " " + shell_quote(framework.link_folder + "/"),
                     framework.link_folder};
  append(command, patterns);
  return {command};
}

const std::string& own_script(const Snapshot& snapshot) {
  return snapshot.tools.activation_file.empty() ? snapshot.tools.startup_file
                                                : snapshot.tools.activation_file;
}

/// conda's folder of activation scripts may not exist yet.
std::vector<Command> in_own_script(const Snapshot& snapshot, const Command& edit) {
  if (snapshot.environment.kind != EnvironmentKind::Conda || snapshot.tools.activation_file.empty())
    return {edit};
  return {{"mkdir", "-p", paths::parent(own_script(snapshot))}, edit};
}

}  // namespace

void add_donor(std::vector<Donor>& donors, const std::string& folder, const std::string& only_family) {
  Donor* donor = first_where(donors, [&](const Donor& each) { return each.folder == folder; });
  if (donor == nullptr) donor = &donors.emplace_back(Donor{folder});
  if (!only_family.empty()) add_once(donor->families, only_family);
}

Strings folders_of(const std::vector<Donor>& donors) {
  Strings folders;
  for (const Donor& donor : donors) folders.push_back(donor.folder);
  return folders;
}

std::vector<Command> expose(const Snapshot& snapshot, const Framework& framework,
                            const std::vector<Donor>& donors) {
  if (donors.empty() || (!snapshot.on_windows() && !framework.link_folder.empty()))
    return link_commands(framework, donors);
  return path_commands(snapshot, folders_of(donors));
}

std::vector<Command> path_commands(const Snapshot& snapshot, const Strings& folders, Place place) {
  if (snapshot.on_windows()) {
    Command command = user_path_command(snapshot, "add", folders);
    append(command, {"--env", snapshot.environment.path});
    return {command};
  }
  return in_own_script(snapshot, extend_search_path(own_script(snapshot), "LD_LIBRARY_PATH", folders, place));
}

std::vector<Fix> take_off_path(const Snapshot& snapshot, const std::string& folder) {
  const Strings entries = split(value_of(snapshot.variables.values, "LD_LIBRARY_PATH"), ':');
  const std::string* entry =
      first_where(entries, [&](const std::string& each) { return paths::same(each, folder); });
  if (entry == nullptr) return {};
  const std::string& script = own_script(snapshot);
  const std::string line =
      script.ends_with(".fish")
          ? "set -gx LD_LIBRARY_PATH (string match -v -- " + shell_quote(*entry) + " $LD_LIBRARY_PATH)"
          : R"x(export LD_LIBRARY_PATH="$(printf '%s\n' "$LD_LIBRARY_PATH" | tr : '\n' | grep -vxF )x" +
                shell_quote(*entry) + R"x( | paste -sd : -)")x";
  return {{snapshot.tools.activation_file.empty() ? msg("fix.path.drop.terminal", {*entry})
                                                  : msg("fix.path.drop", {*entry}),
           in_own_script(snapshot, append_line(script, line))}};
}

std::vector<Command> set_for_environment(const Snapshot& snapshot, const std::string& variable,
                                         const std::string& value) {
  if (snapshot.on_windows()) return {set_variable(snapshot.tools.startup_file, variable, value)};
  return in_own_script(snapshot, set_variable(own_script(snapshot), variable, value));
}

Command user_path_command(const Snapshot& snapshot, const std::string& verb, const Strings& folders) {
  Command command = {snapshot.tools.self, "path", verb};
  append(command, folders);
  return command;
}

std::vector<Command> link_as(const Snapshot& snapshot, const Framework& framework, const std::string& file,
                             const std::string& name) {
  const std::string& folder = framework.link_folder;
  if (!snapshot.on_windows())
    return folder.empty() ? std::vector<Command>()
                          : std::vector<Command>{{"ln", "-sf", file, paths::join(folder, name)}};
  if (!folder.empty()) return {copy_file_command(file, paths::join(folder, name))};
  // A Python from the Store has no folder that can be written to, except its site-packages.
  std::vector<Command> commands = {copy_file_command(file, paths::join(framework.folder, name))};
  append(commands, path_commands(snapshot, {framework.folder}));
  return commands;
}

}  // namespace gpuvigil
