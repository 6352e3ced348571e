#include "fix/candidates.hpp"

#include "fix/execution.hpp"

#include "base/version.hpp"
#include "fix/plan.hpp"
#include "fix/undo.hpp"
#include "installers/adapter.hpp"
#include "installers/spelling.hpp"
#include "messages/range_words.hpp"
#include "model/release.hpp"
#include "rules/needs.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_parts = 3;
constexpr size_t most_walked_packages = 3;
constexpr int most_walk_steps = 4;
constexpr int most_added_fixes = 2;
constexpr size_t most_rehearsals = 12;

std::optional<Candidate> runnable(Fix fix, const Snapshot& snapshot) {
  fix.automatic = is_automatic(fix, snapshot);
  if (!fix.automatic) return std::nullopt;
  for (const ProjectNeed& need : needs_overridden_by(fix, snapshot))
    add_once(fix.caveats, msg("caveat.need", {need.file, describe(need)}));
  spell_out(fix, snapshot);
  return Candidate{std::move(fix)};
}

/// Where several packages are blamed and none needs another's new version, one of them may be enough. Only an
/// import that works again can show that.
std::vector<Fix> parts_of_undo(const Finding& fault, const Snapshot& snapshot) {
  if (!fault.cause || !fault.cause->dependants.empty() || fault.trial.targets.empty()) return {};
  const std::vector<Change> changes = only_packages(fault.cause->changes);
  std::vector<Fix> parts;
  for (const Change& change : changes.size() > 1 ? changes : std::vector<Change>()) {
    const auto leaves_unmet = [&](const Bound& each) {
      return (each.dependency == change.name &&
              (change.before.empty() || !satisfies(change.before, each.range))) ||
             (each.package == change.name && change_of(changes, each.dependency) != nullptr);
    };
    Finding part = fault;
    part.cause = {.changes = {change}};
    if (fault.is_regression()) part.cause->regression.emplace();
    if (parts.size() == most_parts || std::ranges::any_of(snapshot.requirements.bounds, leaves_unmet))
      continue;
    if (auto fix = undo_for(part, snapshot)) parts.push_back(std::move(*fix));
  }
  return parts;
}

/// A framework is gigabytes to fetch, and the rules know which of its releases suit.
bool may_walk(const std::string& name, const Snapshot& snapshot) {
  const Package* package = snapshot.package(name);
  return package != nullptr && !package->origin.is_direct() && !name.starts_with("nvidia-") &&
         std::ranges::none_of(snapshot.frameworks, [&](const Framework& each) {
           return has(each.owners, name) || has(each.parts, name);
         });
}

/// What the package requires stays as it is, which has the resolver find a release that suits.
std::optional<Candidate> candidate_of(const ReleaseWalk& walk, const Snapshot& snapshot) {
  const Installer installer = installer_of(snapshot, walk.package);
  std::vector<Requirement> wanted = {{walk.package, walk.range}};
  for (const Bound& bound : snapshot.requirements.bounds) {
    const Package* needed = snapshot.package(bound.dependency);
    if (bound.dependency == walk.package)
      wanted.front().range = both_ranges(wanted.front().range, bound.range);
    if (bound.package == walk.package && needed != nullptr && !needed->origin.is_direct() &&
        installer_of(snapshot, needed->name).format == installer.format &&
        std::ranges::find(wanted, needed->name, &Requirement::name) == wanted.end())
      wanted.push_back({needed->name, "==" + needed->version});
  }
  for (const ProjectNeed& need : snapshot.requirements.needs) {
    if (need.dependency != walk.package || need.range.empty()) continue;
    if (!ranges_overlap(wanted.front().range, need.range)) return std::nullopt;
    wanted.front().range = both_ranges(wanted.front().range, need.range);
  }
  auto candidate = runnable({msg("fix.install", {in_words(walk.package, walk.range)}),
                             install(snapshot, installer, wanted, Install::Exact)},
                            snapshot);
  if (candidate) candidate->walk = walk;
  return candidate;
}

/// The finding's subject is usually the side that has dropped something, so its older releases and the
/// others' newer ones come first.
std::vector<ReleaseWalk> walks_for(const Finding& fault, const Snapshot& snapshot) {
  if (fault.trial.targets.empty() && !fault.trial.failure) return {};
  const bool is_shadowed =
      std::ranges::find(fault.trial.inputs, ChangeKind::Module, &Input::kind) != fault.trial.inputs.end();
  if (is_shadowed || (fault.trial.failure && !fault.trial.failure->libraries.empty())) return {};
  Strings names = {fault.subject};
  for (const Input& input : fault.trial.inputs) {
    if (input.kind == ChangeKind::Package) add_once(names, input.name);
  }
  std::erase_if(names, [&](const std::string& name) { return !may_walk(name, snapshot); });
  names.resize(std::min(names.size(), most_walked_packages));
  std::vector<ReleaseWalk> walks;
  for (const bool is_likelier : {true, false}) {
    for (const std::string& name : names)
      walks.push_back({name, ((name == fault.subject) == is_likelier ? "<" : ">") +
                                 before(snapshot.package(name)->version, "+")});
  }
  return walks;
}

/// The next step of a walk, below the release that has just failed.
std::optional<Candidate> walk_on(const ReleaseWalk& walk, const Snapshot& failed, const Snapshot& snapshot) {
  const Package* tried = failed.package(walk.package);
  if (tried == nullptr || Version(tried->version).empty()) return std::nullopt;
  const std::string floor = walk.range.starts_with('>') ? before(walk.range, ",") + "," : "";
  return candidate_of({walk.package, floor + below_series_of(tried->version)}, snapshot);
}

/// One fault may have hidden another, or have stood beside it in the same import.
std::optional<Candidate> with_next_fix(Fix fix, const Finding& fault, const Assessment& seen,
                                       const Snapshot& snapshot) {
  const Finding* same = finding_for(seen.findings, fault.check());
  if (!seen.is_harmless() || (same != nullptr && same->is_problem())) return std::nullopt;
  for (const Finding& finding : seen.findings) {
    const bool is_in_the_way =
        finding.subject == fault.subject || overlap(finding.trial.targets, fault.trial.targets);
    const Fix* more =
        first_where(finding.fixes, [](const Fix& each) { return each.automatic && !each.is_undo(); });
    if (!finding.is_problem() || !is_in_the_way || more == nullptr) continue;
    fix.summary = msg("undo.and", {fix.summary, more->summary});
    fix.undo = std::min(fix.undo, Undo::Untried);
    append(fix.actions, more->actions);
    return runnable(std::move(fix), snapshot);
  }
  return std::nullopt;
}

std::vector<Candidate> follow_up(const Candidate& failed, const Rehearsal& rehearsal, const Finding& fault,
                                 const Snapshot& snapshot) {
  if (failed.generation >= (failed.walk ? most_walk_steps - 1 : most_added_fixes)) return {};
  auto next = failed.walk ? walk_on(*failed.walk, rehearsal.after, snapshot)
                          : with_next_fix(failed.fix, fault, rehearsal.assessment, snapshot);
  if (!next) return {};
  next->generation = failed.generation + 1;
  return {*next};
}

/// An index may have another project's package under the same name. So only an undo may take a package
/// there, from which it came before the blamed change.
Message lost_origin(const Offer& offer, const Finding& fault) {
  const Rehearsal& rehearsal = offer.rehearsal.value();
  for (const Change& change : rehearsal.assessment.changes) {
    const Package* package = rehearsal.after.package(change.name);
    const bool is_undone = offer.fix.is_undo() && fault.is_regression() &&
                           change_of(fault.cause->changes, change.name) != nullptr;
    if (change.origin.is_direct() && package != nullptr && !package->origin.is_direct() && !is_undone)
      return msg("rehearsal.origin", {change.name, change.origin.location});
  }
  return {};
}

Message objection_to(const Offer& offer, const Finding& fault, const Snapshot& before) {
  // The resolver may have moved more than was asked for.
  for (const Change& change : offer.rehearsal.value().assessment.changes) {
    for (const ProjectNeed& need : change.after.empty()
                                       ? std::vector<ProjectNeed>()
                                       : needs_against(change.name, "==" + change.after, before)) {
      if (!has(offer.fix.caveats, msg("caveat.need", {need.file, describe(need)})))
        return msg("rehearsal.need", {describe(need)});
    }
  }
  if (Message lost = lost_origin(offer, fault); !lost.empty() || !offer.is_rehearsed()) return lost;
  return why_not_mended(fault, before, offer.rehearsal.value().after, offer.rehearsal.value().assessment);
}

}  // namespace

Goal mending(const Finding& fault, const Snapshot& snapshot) {
  Goal goal{
      .most_failures = most_rehearsals,
      .objection = [fault, &snapshot](const Offer& offer) { return objection_to(offer, fault, snapshot); },
      .follow_up = [fault, &snapshot](
                       const Candidate& failed,
                       const Rehearsal& seen) { return follow_up(failed, seen, fault, snapshot); }};
  const auto add = [&](std::optional<Candidate> candidate) {
    if (candidate) goal.candidates.push_back(std::move(*candidate));
  };
  for (const Fix& part : parts_of_undo(fault, snapshot)) add(runnable(part, snapshot));
  for (const Fix& fix : fault.fixes) add(runnable(fix, snapshot));
  if (!conflict_over(fault.subject, snapshot).empty()) return goal;
  for (const ReleaseWalk& walk : walks_for(fault, snapshot)) add(candidate_of(walk, snapshot));
  return goal;
}

}  // namespace gpuvigil
