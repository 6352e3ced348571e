#include "fix/restore.hpp"

#include "history/diff.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {

std::vector<Change> package_changes(const Snapshot& before, const Snapshot& after) {
  std::vector<Change> changes = diff(before, after);
  std::erase_if(changes,
                [](const Change& each) { return each.kind != ChangeKind::Package || each.is_reinstall(); });
  return changes;
}

Actions restoring_actions(const std::vector<Change>& changes, const Snapshot& before, const Snapshot& now) {
  std::map<Installer, Strings> added;
  std::map<std::pair<Install, Installer>, std::vector<Requirement>> wanted;
  Strings installers;  // They go last, since they may be needed for the rest.
  for (const Change& change : changes) {
    const bool by_conda = installer_of(change.before.empty() ? now : before, change.name).is_conda();
    const Installer installer = by_conda ? conda_installer(now) : wheel_installer_of(now, change.name);
    const Package* package = before.package(change.name);
    const Origin origin = package != nullptr ? package->origin : Origin();
    if (change.before.empty()) {
      const auto is_it = [&](const InstallerAdapter* each) { return each->id().name == change.name; };
      (!by_conda && std::ranges::any_of(adapters(), is_it) ? installers : added[installer])
          .push_back(change.name);
    } else if (by_conda) {
      const Package& record = *before.conda_source(change.name);
      wanted[{Install::Again, installer}].push_back({record.name, "=" + record.version + "=" + record.build});
    } else if (origin.kind == OriginKind::Editable) {
      wanted[{Install::Editable, installer}].push_back({origin.location});
    } else {
      wanted[{Install::Again, installer}].push_back(
          {change.name, origin.kind == OriginKind::Index ? "==" + change.before : " @ " + origin.location});
    }
  }
  Actions actions;
  for (const auto& [installer, names] : added) actions.emplace_back(RemovePackages{installer, names, true});
  for (const auto& [way, some] : wanted) append(actions, install(now, way.second, some, way.first));
  if (!installers.empty()) append(actions, uninstall(adapters().front()->id(), installers));
  return actions;
}

}  // namespace gpuvigil
