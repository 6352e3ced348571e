// On Linux there are two ways to show a framework a library without touching any other environment: a
// link in a folder of its own that is on its run path, and LD_LIBRARY_PATH among the environment's own
// variables. Both hold however Python is started.
//
// On Windows links need special rights, so files are copied, and folders are added by `gpuvigil path`.
// `setx` is never advised: it cuts PATH off at 1,024 characters.
#include "rules/exposing.hpp"

#include "base/paths.hpp"
#include "messages/messages.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {
namespace {

Actions link_into(const std::string& folder, const std::vector<Donor>& donors) {
  LinkFiles action{.folder = folder};
  for (const Donor& donor : donors) {
    for (const std::string& family : donor.families.empty() ? Strings{""} : donor.families)
      action.patterns.push_back(donor.folder + "/lib" + family + "*.so*");
  }
  return {action};
}

Actions edit_for_environment(const Snapshot& snapshot, const std::string& variable, VariableEdit how,
                             const Strings& values) {
  const Tools& tools = snapshot.tools;
  return {EditVariable{tools.variables_file.empty() ? tools.startup_file : tools.variables_file, variable,
                       how, values}};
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

Actions expose(const Snapshot& snapshot, const Framework& framework, const std::vector<Donor>& donors) {
  if (donors.empty()) return {};
  return links_can_serve(snapshot, framework, donors) ? link_into(framework.link_folder, donors)
                                                      : path_actions(snapshot, folders_of(donors));
}

bool links_can_serve(const Snapshot& snapshot, const Framework& framework, const std::vector<Donor>& donors) {
  return !snapshot.on_windows() && !framework.link_folder.empty() &&
         !paths::among(folders_of(donors), framework.link_folder);
}

Actions path_actions(const Snapshot& snapshot, const Strings& folders, VariableEdit place) {
  if (snapshot.on_windows()) return {EditDllPath{DllPathEdit::Add, folders, snapshot.environment.path}};
  return edit_for_environment(snapshot, "LD_LIBRARY_PATH", place, folders);
}

std::vector<Fix> take_off_path(const Snapshot& snapshot, const std::string& folder) {
  const Strings entries = split(value_of(snapshot.variables.values, "LD_LIBRARY_PATH"), ':');
  const std::string* entry =
      first_where(entries, [&](const std::string& each) { return paths::same(each, folder); });
  if (entry == nullptr) return {};
  return {{snapshot.tools.variables_file.empty() ? msg("fix.path.drop.terminal", {*entry})
                                                 : msg("fix.path.drop", {*entry}),
           edit_for_environment(snapshot, "LD_LIBRARY_PATH", VariableEdit::Drop, {*entry})}};
}

Actions set_for_environment(const Snapshot& snapshot, const std::string& variable, const std::string& value) {
  return edit_for_environment(snapshot, variable, VariableEdit::Set, {value});
}

Actions link_as(const Snapshot& snapshot, const Framework& framework, const std::string& file,
                const std::string& name) {
  const std::string& folder = framework.link_folder;
  if (!folder.empty()) return {LinkFile{file, paths::join(folder, name)}};
  if (!snapshot.on_windows()) return {};
  // A Python from the Store has no folder that can be written to, except its site-packages.
  Actions actions = {LinkFile{file, paths::join(framework.folder, name)}};
  append(actions, path_actions(snapshot, {framework.folder}));
  return actions;
}

}  // namespace gpuvigil
