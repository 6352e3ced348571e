#include "fix/undo.hpp"

#include "base/paths.hpp"
#include "frameworks/profile.hpp"
#include "installers/origin.hpp"
#include "installers/spelling.hpp"
#include "messages/messages.hpp"
#include "os/disk.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"

namespace gpuvigil {
namespace {

std::string title_of(const Snapshot& snapshot, const std::string& package) {
  const Framework* framework = snapshot.framework_of(package);
  if (framework != nullptr) return framework->title;
  return package == "numpy" ? "NumPy" : package;
}

/// A package goes back in the format in which it had been, since the other's build of that version is another
/// build. One that was not there goes by the tool that brought it.
Installer installer_behind(const Snapshot& snapshot, const Change& change, const std::string& subject) {
  if (change.installer.empty() ? change.by_conda() : change.installer == "conda")
    return conda_installer(snapshot);
  if (change.after.empty() && change.installer == uv_adapter().id().name && uv_adapter().can_run(snapshot))
    return uv_adapter().id();
  return wheel_installer_of(snapshot, change.after.empty() ? subject : change.name);
}

/// Whether the package is now installed in another format than the one that `installer` would bring back.
bool has_changed_format(const Snapshot& snapshot, const Change& change, const Installer& installer) {
  return !change.before.empty() && !change.after.empty() &&
         installer_of(snapshot, change.name).format != installer.format;
}

bool changed_origin(const Snapshot& snapshot, const Change& change) {
  const Package* package = snapshot.package(change.name);
  return package != nullptr && (package->origin.is_direct() || change.origin.is_direct()) &&
         package->origin != change.origin;
}

/// Whether the tool would find the old version on record and do nothing.
bool needs_force(const Snapshot& snapshot, const Change& change) {
  const Package* package = snapshot.package(change.name);
  const Package* record = snapshot.conda_package(change.name);
  return (package != nullptr && package->duplicated) || change.is_reinstall() ||
         change.after.starts_with(change.before + "+") ||
         (change.by_conda() && record != nullptr && record->version == change.before);
}

/// A package that took another's files along when it went is not wanted back: those files are.
bool gutted_another(const Snapshot& snapshot, const Finding& finding, const Change& change) {
  return change.after.empty() && std::ranges::any_of(snapshot.lost_files, [&](const LostFiles& lost) {
           return std::ranges::any_of(finding.inputs,
                                      [&](const Input& input) { return input.name == lost.package; });
         });
}

bool shares_files(const Snapshot& snapshot, const std::string& package) {
  return package == "xprof" ||
         std::ranges::any_of(snapshot.shared_files,
                             [&](const SharedFiles& each) { return has(each.packages, package); }) ||
         std::ranges::any_of(snapshot.frameworks,
                             [&](const Framework& each) { return has(each.owners, package); });
}

/// A package takes with it the files that it has overwritten, so their owner is installed again.
Actions remove_newcomers(const Snapshot& snapshot, const Installer& installer, const Strings& names,
                         const std::vector<Change>& undone) {
  Actions actions = uninstall(installer, names);
  Strings owners;
  for (const SharedFiles& shared : snapshot.shared_files) {
    if (std::ranges::find_first_of(shared.packages, names) == shared.packages.end()) continue;
    for (const std::string& owner : shared.packages) {
      if (std::ranges::find(undone, owner, &Change::name) == undone.end()) add_once(owners, owner);
    }
  }
  for (const std::string& owner : owners) append(actions, reinstall(snapshot, *snapshot.package(owner)));
  return actions;
}

std::optional<Fix> undo_packages(const Snapshot& snapshot, const Finding& finding) {
  std::vector<Change> changes = finding.cause->changes;
  Messages caveats;
  const bool is_of_targets = info_of(finding.code).about == About::Imports;
  for (const Change& dependant : finding.cause->dependants) {
    if (dependant.before.empty()) {
      caveats.push_back(msg("caveat.dependant", {dependant.name + " " + dependant.after}));
    } else {
      add_once(changes, dependant);
    }
  }
  std::map<std::pair<Installer, Install>, std::vector<Requirement>> to_restore;
  std::map<Installer, Strings> to_remove;
  Strings restored;
  Strings removed;
  Actions first;
  for (const Change& change : changes) {
    if (change.kind != ChangeKind::Package) continue;
    const Installer installer = installer_behind(snapshot, change, finding.subject);
    if (change.is_reinstall() && !changed_origin(snapshot, change) &&
        !has_changed_format(snapshot, change, installer))
      continue;
    if (gutted_another(snapshot, finding, change)) return std::nullopt;
    if (const Shadow* shadow = snapshot.shadow_of(replace_all(change.name, "-", "_"));
        shadow != nullptr && shadow->source == ShadowSource::PythonPath)
      continue;
    if (change.origin.is_direct()) {
      to_restore[{wheel_installer_of(snapshot, change.name), way_to_install(change.origin)}].push_back(
          requirement_for({.name = change.name, .origin = change.origin}));
      restored.push_back(title_of(snapshot, change.name) + " " + change.before);
    } else if (contains(change.before, "+") && !installer.is_conda() && is_framework_module(change.name) &&
               !build_variants(change.name).empty()) {
      append(first, install_variant(snapshot, change.name, "==" + before(change.before, "+"),
                                    after(change.before, "+")));
      restored.push_back(title_of(snapshot, change.name) + " " + change.before);
    } else if (!change.before.empty()) {
      // Neither tool knows the other's files, and would leave those that it does not overwrite.
      const bool is_replaced = has_changed_format(snapshot, change, installer);
      if (is_replaced)
        first.emplace_back(RemovePackages{installer_of(snapshot, change.name), {change.name}, true});
      const Install how = is_replaced || needs_force(snapshot, change) ? Install::Again : Install::Exact;
      to_restore[{installer, how}].push_back(
          {change.name, (contains(change.before, "=") ? "=" : "==") + change.before});
      restored.push_back(title_of(snapshot, change.name) + " " + before(change.before, "="));
    } else if (change.name == finding.subject && !is_of_targets) {
      return std::nullopt;  // It has only just been installed, and never worked here.
    } else {
      to_remove[installer].push_back(change.name);
      removed.push_back(change.name);
    }
  }

  Fix fix{.caveats = std::move(caveats)};
  if (!restored.empty()) {
    fix.summary = msg("undo.packages", {listed(restored, 3)});
    // What came in beside it and shares its files, such as tensorflow-intel, has to go first.
    for (auto [installer, names] : to_remove) {
      std::erase_if(names, [&](const std::string& name) { return !shares_files(snapshot, name); });
      if (!names.empty()) append(fix.actions, remove_newcomers(snapshot, installer, names, changes));
    }
    append(fix.actions, first);
    for (const auto& [way, wanted] : to_restore)
      append(fix.actions, install(snapshot, way.first, wanted, way.second));
  } else if (!removed.empty() && (finding.inputs.empty() || is_of_targets) && finding.regression) {
    fix.summary = msg("undo.added", {listed(removed, 3)});
    for (const auto& [installer, names] : to_remove)
      append(fix.actions, remove_newcomers(snapshot, installer, names, changes));
  } else {
    return std::nullopt;
  }
  return fix;
}

/// A search path is never set as a whole, since the value that was seen holds what activation has added.
std::vector<EditVariable> edits_back(const Change& change) {
  if (!is_search_path(change.name))
    return {{"", change.name, VariableEdit::Set, {trim(change.before, "\"")}}};
  Strings to_front = entries_only_in(change.before, change.after);
  std::vector<EditVariable> edits;
  for (const std::string& entry : to_front.empty() ? entries_only_in(change.after, change.before) : Strings())
    edits.push_back({"", change.name, VariableEdit::Drop, {entry}});
  if (to_front.empty() && edits.empty()) {
    const Strings old = paths::split_list(change.before);
    const Strings now = paths::split_list(change.after);
    if (const auto overtaken = std::ranges::mismatch(old, now).in1; overtaken != old.end())
      to_front = {*overtaken};
  }
  for (auto entry = to_front.rbegin(); entry != to_front.rend(); ++entry)
    edits.push_back({"", change.name, VariableEdit::Prepend, {*entry}});
  return edits;
}

std::optional<Fix> undo_variable(const Snapshot& snapshot, const Change& change) {
  const Tools& tools = snapshot.tools;
  // Files of the system are not the user's to edit, and /etc/environment is no script.
  const std::string script =
      change.where.empty() || paths::is_within(change.where, "/etc") ? tools.startup_file : change.where;
  Fix fix;
  Strings places;
  for (EditVariable edit : script.empty() ? std::vector<EditVariable>() : edits_back(change)) {
    // An environment's own folder has no place in a file that every terminal reads.
    const std::string& prefix = snapshot.environment.prefix;
    const bool is_own = paths::is_within(script, prefix) ||
                        (paths::is_within(edit.values.front(), prefix) && edit.edit != VariableEdit::Drop);
    const bool has_place =
        !tools.variables_file.empty() && snapshot.environment.kind != EnvironmentKind::System;
    edit.place = is_own && has_place ? tools.variables_file : script;
    add_once(places, edit.place);
    fix.actions.emplace_back(edit);
  }
  if (fix.actions.empty()) return std::nullopt;
  const Strings lost = is_search_path(change.name) ? entries_only_in(change.before, change.after) : Strings();
  fix.summary = lost.empty() ? msg("undo.variable", {change.name, listed(places)})
                             : msg("undo.path", {listed(lost, 2), change.name, listed(places)});
  return fix;
}

std::optional<Fix> undo_on_windows(const Snapshot& snapshot, const Change& change) {
  const bool by_user = change.where.starts_with("HKEY_CURRENT_USER");
  const bool in_registry = os::is_registry_key(change.where);
  if (change.name != "PATH") {
    if (!in_registry) return std::nullopt;
    return Fix{
        by_user ? msg("undo.variable.registry", {change.name}) : msg("undo.variable.elevated", {change.name}),
        {EditVariable{change.where, change.name, VariableEdit::Set, {trim(change.before, "\"")}}}};
  }
  // PATH is shared with every other program, so only the entries that hold the libraries are touched.
  const auto with_libraries = [&](Strings entries) {
    std::erase_if(entries, [&](const std::string& entry) {
      const auto is_there = [&](const std::string& file) { return paths::same(paths::parent(file), entry); };
      return std::ranges::none_of(snapshot.copies, is_there, &Copy::path) &&
             std::ranges::none_of(snapshot.frameworks, [&](const Framework& each) {
               return std::ranges::any_of(
                   each.libraries, [&](const Library& library) { return is_there(library.result().path); });
             });
    });
    return entries;
  };
  const Strings lost = with_libraries(entries_only_in(change.before, change.after));
  const Strings gained = with_libraries(entries_only_in(change.after, change.before));
  if (!gained.empty() && !by_user) return std::nullopt;
  std::optional<Fix> fix;
  if (!gained.empty())
    fix = {msg("undo.path.remove", {listed(gained, 2)}), {EditDllPath{DllPathEdit::Remove, gained}}};
  if (lost.empty()) return fix;
  if (!in_registry) return Fix{msg("fix.path.startup", {listed(lost, 2)}), path_actions(snapshot, lost)};
  if (!fix) fix.emplace();
  fix->summary = msg("undo.path.user", {listed(lost, 2)});
  fix->actions.push_back(EditDllPath{DllPathEdit::Add, lost});
  return fix;
}

std::optional<Fix> undo_other(const Snapshot& snapshot, const Change& change) {
  if (snapshot.on_windows())
    return change.kind == ChangeKind::Variable ? undo_on_windows(snapshot, change) : std::nullopt;
  if (change.kind == ChangeKind::Variable && change.name != "PATH") return undo_variable(snapshot, change);
  const auto still_installed = [&](const Toolkit& toolkit) { return toolkit.root == change.before; };
  if (change.is_toolkit_link() && std::ranges::any_of(snapshot.machine.toolkits, still_installed)) {
    return Fix{msg("undo.link", {change.name, change.before}),
               by_hand({{"sudo", "ln", "-sfn", change.before, change.name}})};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Fix> undo_for(const Finding& finding, const Snapshot& snapshot) {
  // A guess among several suspects is not enough to change packages on.
  if (!finding.cause || (finding.cause->likely && !finding.cause->narrowed)) return std::nullopt;
  if (finding.code == Code::PipLeftovers) return std::nullopt;  // They outlive any change of version.
  std::optional<Fix> undo = undo_packages(snapshot, finding);
  const bool packages_undone = undo.has_value();
  bool complete = true;
  for (const Change& change : finding.cause->changes) {
    const std::optional<Fix> more = undo_other(snapshot, change);
    if (more && undo) {
      undo->summary = msg("undo.and", {undo->summary, more->summary});
      append(undo->actions, more->actions);
    } else if (more) {
      undo = more;
    } else if (change.kind != ChangeKind::Library &&
               (change.kind != ChangeKind::Module ||
                finding.cause->changes.size() == 1)) {  // That is the effect of the others.
      complete = complete && change.kind == ChangeKind::Package && packages_undone;
    }
  }
  if (!undo) return std::nullopt;
  undo->undo = true;
  undo->proven = complete && finding.cause->last_good && finding.cause->seen_to_work;
  return undo;
}

}  // namespace gpuvigil
