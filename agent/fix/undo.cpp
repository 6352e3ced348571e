#include "fix/undo.hpp"

#include "base/paths.hpp"
#include "fix/restore.hpp"
#include "messages/messages.hpp"
#include "os/disk.hpp"
#include "rules/exposing.hpp"

namespace gpuvigil {
namespace {

std::string title_of(const Snapshot& snapshot, const std::string& package) {
  const Framework* framework = snapshot.framework_of(package);
  if (framework != nullptr) return framework->title;
  return package == "numpy" ? "NumPy" : package;
}

/// A package that took another's files along when it went is not wanted back: those files are.
bool gutted_another(const Snapshot& snapshot, const Finding& finding, const Change& change) {
  return change.after.empty() &&
         std::ranges::any_of(snapshot.integrity.lost_files, [&](const LostFiles& lost) {
           return std::ranges::any_of(finding.trial.inputs,
                                      [&](const Input& input) { return input.name == lost.package; });
         });
}

bool shares_files(const Snapshot& snapshot, const std::string& package) {
  return package == "xprof" ||
         std::ranges::any_of(snapshot.integrity.shared_files,
                             [&](const SharedFiles& each) { return has(each.packages, package); }) ||
         std::ranges::any_of(snapshot.frameworks,
                             [&](const Framework& each) { return has(each.owners, package); });
}

/// A copy on PYTHONPATH wins whatever is installed, and a reinstall has changed nothing, unless it came from
/// another place or tool.
bool is_beside_the_point(const Snapshot& snapshot, const Change& change) {
  const Shadow* shadow = snapshot.shadow_of(replace_all(change.name, "-", "_"));
  return (shadow != nullptr && shadow->source == ShadowSource::PythonPath) ||
         (change.is_reinstall() &&
          restoring_actions(state_before({change}, snapshot), snapshot, Resolver::On).empty());
}

std::optional<Fix> undo_packages(const Snapshot& snapshot, const Finding& finding) {
  Fix fix;
  std::vector<Change> changes = only_packages(finding.cause->changes);
  for (const Change& dependant : finding.cause->dependants) {
    if (dependant.before.empty()) {
      fix.caveats.push_back(msg("caveat.dependant", {dependant.name + " " + dependant.after}));
    } else {
      add_once(changes, dependant);
    }
  }
  std::erase_if(changes, [&](const Change& each) { return is_beside_the_point(snapshot, each); });
  Strings restored;
  Strings removed;
  for (const Change& change : changes) {
    const bool never_worked =
        change.before.empty() && change.name == finding.subject && !finding.is_of_targets();
    if (never_worked || gutted_another(snapshot, finding, change)) return std::nullopt;
    if (change.before.empty()) removed.push_back(change.name);
    if (!change.before.empty())
      restored.push_back(title_of(snapshot, change.name) + " " + before(change.before, "="));
  }
  const bool may_only_remove =
      finding.is_regression() && (finding.trial.inputs.empty() || finding.is_of_targets());
  if (restored.empty() && (removed.empty() || !may_only_remove)) return std::nullopt;
  // What came in beside a restored package stays, unless it shares its files, as tensorflow-intel does.
  std::erase_if(changes, [&](const Change& each) {
    return !restored.empty() && each.before.empty() && !shares_files(snapshot, each.name);
  });
  fix.summary = restored.empty() ? msg("undo.added", {listed(removed, 3)})
                                 : msg("undo.packages", {listed(restored, 3)});
  fix.actions = restoring_actions(state_before(changes, snapshot), snapshot, Resolver::On);
  return fix.actions.empty() ? std::nullopt : std::optional(fix);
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
      return std::ranges::none_of(snapshot.search.copies, is_there, &Copy::path) &&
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
  if (!finding.cause || (finding.cause->is_guess() && !finding.cause->narrowed)) return std::nullopt;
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
  const bool was_run = finding.cause->last_good().value_or(GoodState()).was_run;
  undo->undo = complete && was_run ? Undo::Proven : Undo::Untried;
  return undo;
}

}  // namespace gpuvigil
