// The part of a stage that makes a change last: a project's lock file, and pins.

#include "compare/diff.hpp"
#include "fix/pins.hpp"
#include "fix/stage.hpp"
#include "fix/stage_layout.hpp"
#include "installers/lock_file.hpp"
#include "installers/spelling.hpp"
#include "model/release.hpp"
#include "os/files.hpp"

namespace gpuvigil {
namespace {

bool is_required_by(const std::string& package, const Strings& others, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.requirements.bounds, [&](const Bound& each) {
    return each.dependency == package && has(others, each.package);
  });
}

/// Whether a project's tool can say the same as the action. It cannot name a variant, an address or a way to
/// build.
bool can_be_locked(const InstallPackages& action) {
  return action.folder.empty() && action.build.empty() && action.how != Install::FromSource &&
         action.how != Install::Editable;
}

}  // namespace

Result<Done> Stage::relock(const LockRequest& request) {
  if (request.wanted.empty() && request.removed.empty()) return Done{};
  for (const Command& command : project_->tool().relock(staged_, project_->state(), request)) {
    if (auto done = run_command(command, project_->relocation().to); !done) return done;
  }
  return Done{};
}

Result<Done> Stage::sync_project(const ProjectState& before, const std::vector<Requirement>& wanted) {
  // What the user has changed past the lock file, or has left out, is no part of this change.
  Strings left_alone;
  for (const auto& [name, versions] : project_->state().locked) {
    const Package* installed = staged_.package(name);
    const bool is_wanted = std::ranges::any_of(
        wanted, [&, &named = name](const Requirement& each) { return package_of(each) == named; });
    const bool departs =
        installed == nullptr || installed->origin.is_direct() || !has(versions, installed->version);
    if (departs && !is_wanted && before.locked.contains(name) && before.locked.at(name) == versions)
      left_alone.push_back(name);
  }
  const Command command = project_->tool().sync(staged_, left_alone);
  return command.empty() ? Done{} : run_command(command, project_->relocation().to);
}

/// Takes out of the action what has been done.
Result<Done> Stage::run_through_project(Action& action) {
  const ProjectState before = project_->state();
  if (const auto* removal = std::get_if<RemovePackages>(&action))
    return relock({.removed = before.among_declared(removal->names)});
  auto* install = std::get_if<InstallPackages>(&action);
  if (install == nullptr || !can_be_locked(*install)) return Done{};
  LockRequest request;
  std::ranges::copy_if(install->wanted, std::back_inserter(request.wanted), [&](const Requirement& each) {
    return before.locked.contains(package_of(each)) && !contains(each.range, "@");
  });
  if (request.wanted.empty()) return Done{};
  auto done = relock(request);
  if (done) done = sync_project(before, request.wanted);
  const std::vector<Package> installed = staged_.packages;
  list_packages_again();
  std::erase_if(install->wanted, [&](const Requirement& each) {
    const Package* now = staged_.package(package_of(each));
    const auto old = std::ranges::find(installed, package_of(each), &Package::name);
    return now != nullptr && !contains(each.range, "@") && satisfies(now->version, each.range) &&
           (old == installed.end() || old->version != now->version);
  });
  return done;
}

Result<Done> Stage::update_lock(const Snapshot& after) {
  if (!project_ || has_kept_lock_) return Done{};
  Strings changed;
  Strings removed;
  for (const Change& change : package_changes(real_, after))
    (change.after.empty() ? removed : changed).push_back(change.name);
  // A new package that another has brought along enters the lock file with that one, and then gets its
  // version.
  for (const bool is_first_pass : {true, false}) {
    const ProjectState state = project_->state();
    LockRequest request{.removed = state.among_declared(removed)};
    for (const std::string& name : changed) {
      const Package* package = after.package(name);
      if (package == nullptr || package->origin.is_direct() || state.locks(name, package->version)) continue;
      if (state.locked.contains(name) || (is_first_pass && !is_required_by(name, changed, after)))
        request.wanted.push_back({name, "==" + package->version});
    }
    if (auto done = relock(request); !done) return done;
  }
  return Done{};
}

Strings Stage::past_the_lock(const Snapshot& after) const {
  const ProjectState state = project_ ? project_->state() : ProjectState();
  Strings names;
  for (const Change& change : project_ ? package_changes(real_, after) : std::vector<Change>()) {
    if (!change.after.empty() && !state.locks(change.name, change.after)) names.push_back(change.name);
  }
  return names;
}

Result<Done> Stage::edit_pins(const std::string& file, const Strings& dropped, const Strings& added) {
  const std::string old = os::real_disk().text(file);
  const std::string text = with_pins(old, dropped, added);
  if (text == old) return Done{};
  const auto own = will_edit(file);
  return own ? os::overwrite_file(file, text) : own;
}

Result<Done> Stage::drop_pins(const Strings& names) {
  for (const InstallerAdapter* adapter : adapters()) {
    const auto pinning = names.empty() ? std::nullopt : adapter->pinning(staged_);
    if (auto done = pinning ? edit_pins(pinning->file, names, {}) : Done{}; !done) return done;
  }
  return Done{};
}

std::vector<Change> Stage::moved_versions(const Snapshot& after) const {
  std::vector<Change> changes = package_changes(real_, after);
  std::erase_if(changes, [&](const Change& each) {
    const Package* package = after.package(each.name);
    if (each.before.empty() || each.after.empty() || (package != nullptr && package->origin.is_direct()))
      return true;
    if (!project_) return !adapter_of(installer_of(after, each.name)).pinning(real_);
    const ProjectState state = project_->state();
    return !state.locked.contains(each.name) ||
           (state.declared.contains(each.name) &&
            state.declared.at(each.name).dependency.range == "==" + each.after);
  });
  return changes;
}

bool Stage::can_pin(const Snapshot& after) const { return !moved_versions(after).empty(); }

Result<Done> Stage::pin(const Snapshot& after) {
  LockRequest request{.pin = true};
  std::map<std::string, Pinning> files;
  for (const Change& change : moved_versions(after)) {
    const Requirement wanted{change.name, "==" + before(change.after, "=")};
    request.wanted.push_back(wanted);
    const auto pinning =
        project_ ? std::nullopt : adapter_of(installer_of(after, change.name)).pinning(staged_);
    if (!pinning) continue;
    files.emplace(pinning->file, *pinning);
    if (auto done = edit_pins(pinning->file, {change.name}, {wanted.text()}); !done) return done;
  }
  Result<Done> done = project_ ? relock(request) : Done{};
  for (const auto& [file, pinning] : files) {
    for (const auto& [script, text] : pinning.scripts) {
      if (done) done = will_edit(script);
      if (done) done = os::overwrite_file(script, text);
    }
    for (const Command& command : pinning.commands) {
      if (done) done = run_command(command, neutral_folder());
    }
  }
  return done;
}

}  // namespace gpuvigil
