#include "fix/rollback_limits.hpp"

#include "compare/diff.hpp"
#include "installers/adapter.hpp"
#include "installers/origin.hpp"
#include "installers/wheel_options.hpp"

namespace gpuvigil {

RollbackLimits rollback_limits(const Snapshot& wanted, const Snapshot& now, os::Disk& disk) {
  RollbackLimits limits;
  for (const Change& change : package_changes(now, wanted)) {
    const Snapshot& side = change.after.empty() ? now : wanted;
    const Package* package = side.package(change.name);
    if (package == nullptr || installer_of(side, change.name).is_conda()) continue;
    const std::string file = !change.after.empty() && package->origin.location.starts_with("file:")
                                 ? path_of_address(package->origin.location)
                                 : "";
    if (!is_own_wheel(side, *package)) {
      limits.reasons.push_back(msg("rollback.elsewhere", {describe(change), package->record}));
    } else if (!file.empty() && disk.stat(file).kind == os::FileKind::Absent) {
      limits.reasons.push_back(msg("rollback.source-gone", {describe(change), file}));
    } else {
      continue;
    }
    limits.packages.push_back(change.name);
  }
  for (const Change& change : diff(wanted, now)) {
    // A library's move is the effect of other changes, and PATH differs from one terminal to the next.
    if (change.kind != ChangeKind::Package && change.kind != ChangeKind::Library && change.name != "PATH")
      limits.reasons.push_back(msg("rollback.no-package", {describe(change)}));
  }
  return limits;
}

Result<Done> restore_what_can_be(Stage& stage, const Actions& actions) {
  constexpr size_t most_failures = 3;  // With no success among them, the index is most likely out of reach.
  for (const Action& action : actions) {
    auto done = stage.run(Actions{action});
    const auto* install = std::get_if<InstallPackages>(&action);
    // A project's tool may have left its files half changed.
    const bool may_split = !done && !is_failed_download(done.error().message) && install != nullptr &&
                           install->wanted.size() > 1 && !stage.has_project();
    for (size_t i = 0; may_split && i < install->wanted.size() && (done || i < most_failures); ++i) {
      InstallPackages one = *install;
      one.wanted = {install->wanted[i]};
      if (stage.run(Actions{one})) done = Done{};
    }
    if (!done) return done;
  }
  return stage.repair_shared_files();
}

}  // namespace gpuvigil
