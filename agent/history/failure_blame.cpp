#include "history/failure_blame.hpp"

#include <functional>
#include "base/paths.hpp"
#include "history/blame.hpp"
#include "history/diff.hpp"
#include "model/dependency.hpp"
#include "rules/parties.hpp"

namespace gpuvigil {

namespace {

using Changes = std::vector<Change>;

Parties parties_of(const Finding& finding, const Snapshot& snapshot) {
  const Target* lead = finding.targets.empty() ? nullptr : snapshot.sweep.target(finding.targets.front());
  return parties_of(finding.failure.value(), lead != nullptr ? lead->module : "", snapshot);
}

/// The packages that can be behind the failure, in circles of ever less likely ones.
std::vector<Strings> circles_of(const Failure& failure, const Parties& parties, const Snapshot& before,
                                const Snapshot& now) {
  Strings providers = parties.providers;
  if (!failure.module.empty()) append(providers, before.owners_of(failure.module));
  Strings unmet;
  for (const UnmetRequirement& each : parties.unmet) unmet.push_back(each.dependency);
  Strings spoken_of = parties.named;
  for (const std::string& package : failure.uses) {
    if (has(split(lower(failure.message), ' '), package)) spoken_of.push_back(package);
  }
  Strings near = requirements_of(parties.passed, now);
  append(near, failure.uses);
  Strings far = near;
  for (size_t known = 0; known < far.size();) {
    known = far.size();
    for (const std::string& package : requirements_of(far, now)) add_once(far, package);
  }
  return {providers,
          unmet,
          parties.called,
          spoken_of,
          {parties.victim},
          parties.passed,
          requirements_of({parties.victim}, now),
          near,
          far};
}

/// The libraries that an import used to load from the system, and now lacks, with whatever moved them.
Changes lost_libraries(const Failure& failure, const Changes& all, const Snapshot& before,
                       const Snapshot& now) {
  Changes lost;
  for (const std::string& name : failure.libraries) {
    for (const auto& [path, then] : before.sweep.libraries) {
      if (then != path || library_stem(path) != library_stem(name)) continue;
      const std::string successor = value_of(now.sweep.libraries, path);
      const std::string owner = value_of(now.sweep.library_owners, library_stem(name));
      for (const Change& change : all) {
        const bool unlisted_it =
            change.kind == ChangeKind::Variable &&
            paths::among(entries_only_in(change.before, change.after), paths::parent(path));
        if (unlisted_it || (change.by_conda() && change.name == owner)) add_once(lost, change);
      }
      if (successor != path) add_once(lost, {ChangeKind::Library, library_stem(name), path, successor});
    }
  }
  return lost;
}

Changes changes_of(const Strings& packages, const Changes& all, const Snapshot& now) {
  Changes found;
  for (const Change& change : all) {
    const auto is_among = [&](const std::string& name) {
      const Package* source = now.conda_source(name);
      if (change.kind == ChangeKind::Module)
        return normalise_name(change.name) == name || has(now.owners_of(change.name), name);
      return change.kind == ChangeKind::Package &&
             (normalise_name(change.name) == name || (source != nullptr && source->name == change.name));
    };
    if (std::ranges::any_of(packages, is_among)) found.push_back(change);
  }
  return found;
}

/// A package that was only added has usually come in with another, and that one is what the user did.
void put_requested_first(Changes& blamed, const Changes& all, const Snapshot& now) {
  const auto is_added = [](const Change& each) {
    return each.kind == ChangeKind::Package && each.before.empty();
  };
  if (blamed.empty() || !std::ranges::all_of(blamed, is_added)) return;
  for (size_t steps = 0; steps < all.size(); ++steps) {
    const Change* bringer = first_where(all, [&](const Change& each) {
      return is_added(each) && has(requirements_of({each.name}, now), blamed.front().name);
    });
    if (bringer == nullptr) return;
    std::erase(blamed, *bringer);
    blamed.insert(blamed.begin(), *bringer);
  }
}

}  // namespace

Cause blame_failure(const Finding& finding, const Snapshot& before, const Snapshot& now, Time at) {
  const Failure& failure = finding.failure.value();
  const Changes changes = diff(before, now);
  const Parties parties = parties_of(finding, now);
  Changes blamed = lost_libraries(failure, changes, before, now);
  // A reinstall changes little, so it is blamed only where nothing else can be.
  Changes real = changes;
  std::erase_if(real, std::mem_fn(&Change::is_reinstall));
  for (const Strings& circle : circles_of(failure, parties, before, now)) {
    if (blamed.empty()) blamed = changes_of(circle, real, now);
  }
  const bool is_of_modules =
      std::ranges::any_of(blamed, [](const Change& each) { return each.kind == ChangeKind::Module; });
  for (const Change& change : real) {
    const bool moves_modules = change.kind == ChangeKind::Variable && change.name.starts_with("PYTHON") &&
                               (is_of_modules || (blamed.empty() && failure.lack == Lack::Module));
    const bool moves_libraries = change.kind == ChangeKind::Variable && change.name.starts_with("LD_") &&
                                 (failure.lack == Lack::Library || failure.lack == Lack::Symbol);
    if (moves_modules || moves_libraries || change.kind == ChangeKind::Python) add_once(blamed, change);
  }
  put_requested_first(blamed, real, now);
  Cause cause = blamed.empty() ? blame({}, changes, at) : Cause{.at = at, .changes = blamed};
  // If both parties have changed, only the old pair is known to work.
  for (const Change& change : changes_of({parties.victim}, real, now)) add_once(cause.changes, change);
  cause.dependants = dependants_of(cause.changes, changes, now);
  return cause;
}

std::optional<Cause> likely_cause_of_failure(const Finding& finding, const Snapshot& snapshot) {
  const Parties parties = parties_of(finding, snapshot);
  // Being in the traceback says less than having been installed afterwards.
  Strings others = parties.others();
  if (parties.providers.empty() && parties.unmet.empty() && parties.named.empty() && !parties.later.empty() &&
      std::ranges::find_first_of(others, parties.later) == others.end())
    others.clear();
  std::vector<const Package*> pair;
  for (const std::string& name :
       others.empty() ? Strings()
                      : Strings{others.front(), parties.victim.empty() ? others.back() : parties.victim}) {
    if (const Package* package = snapshot.package(name)) add_once(pair, package);
  }
  if (pair.empty() && !parties.later.empty()) pair = {snapshot.package(parties.later.front())};
  if (pair.empty() || snapshot.shadow_of(finding.failure.value().module) != nullptr ||
      dead_link_behind(*finding.failure, snapshot) != nullptr)
    return std::nullopt;
  // The first is the one to suspect, unless the second came after it.
  constexpr std::int64_t together_ms = 500;
  if (pair.back()->installed_ms > pair.front()->installed_ms + together_ms) std::ranges::reverse(pair);
  return Cause{.at = Time(Duration(pair.front()->installed_ms)),
               .changes = {install_of(*pair.front(), snapshot)},
               .likely = true};
}

}  // namespace gpuvigil
