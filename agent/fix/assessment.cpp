#include "fix/assessment.hpp"

#include <array>
#include "fix/plan.hpp"
#include "history/diff.hpp"
#include "history/regression.hpp"
#include "history/weight.hpp"
#include "model/dependency.hpp"
#include "model/verdict.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

/// A history in which `snapshot` is the only scan.
Past past_of(const Snapshot& snapshot, Time now) {
  const Verdict verdict = judge(snapshot);
  const Advance first = advance({}, snapshot, verdict, now);
  Past past{.findings = first.findings};
  const Baseline scan{std::make_shared<Snapshot>(snapshot), now - Duration(1), 1};
  for (const Depth depth : {Depth::Read, Depth::Load, Depth::Run})
    past.baselines.at(static_cast<size_t>(depth)) = next_baselines(depth, {}, scan, verdict, first);
  return past;
}

bool has_worked(const std::string& statement, const Snapshot& before) {
  const Target* target = before.sweep.target(statement);
  return target != nullptr && target->works();
}

/// How far the frameworks get: how many import, how many see a GPU, and then how many steps they pass.
std::array<std::ptrdiff_t, 3> progress_of(const Snapshot& snapshot) {
  std::array<std::ptrdiff_t, 3> counts{};
  for (const Framework& framework : snapshot.frameworks) {
    const RunReport* run = snapshot.run_of(framework.module);
    if (run == nullptr) continue;
    counts[0] += run->passed(ProbeStep::Import) ? 1 : 0;
    counts[1] += run->gpus.empty() ? 0 : 1;
    counts[2] += std::ranges::count(run->steps, Ending::Ok, &RunStep::ending);
  }
  return counts;
}

/// A fault may have hidden that one of its targets never worked, and for a reason of its own.
bool must_work_again(const Target& target, const Finding& fault, const Snapshot& before) {
  const Target* old = before.sweep.target(target.statement);
  if (old == nullptr || old->worked_at || !old->fails() || !target.fails()) return true;
  // A rule has a check of its own, and only guesses which other packages its fault keeps from working.
  if (info_of(fault.code).about != About::Imports && target.kind == TargetKind::Package)
    return has(before.owners_of(target.module), fault.subject);
  if (old->failure->signature() == target.failure->signature()) return true;
  const bool is_past_known = std::ranges::any_of(fault.targets, [&](const std::string& statement) {
    const Target* other = before.sweep.target(statement);
    return other != nullptr && other->worked_at;
  });
  return !is_past_known && (target.kind != TargetKind::Package || target.statement == fault.targets.front());
}

/// Whether the finding only takes the place of an older fault, and so loses nothing that worked.
bool had_failed_otherwise(const Finding& finding, const Past& past, const Snapshot& before,
                          const Snapshot& after, const std::vector<Finding>& findings) {
  const bool targets_had_failed =
      !finding.targets.empty() && std::ranges::all_of(finding.targets, [&](const std::string& statement) {
        const Target* target = before.sweep.target(statement);
        return target != nullptr && target->fails();
      });
  const Framework* framework = before.framework_of(finding.subject);
  const RunReport* run = framework != nullptr ? before.run_of(framework->module) : nullptr;
  if ((finding.step && run != nullptr && run->passed(*finding.step)) ||
      (run != nullptr && progress_of(after) < progress_of(before)))
    return false;
  return targets_had_failed || std::ranges::any_of(past.findings, [&](const Finding& each) {
           const Finding* still = finding_for(findings, each.check());
           return each.subject == finding.subject && each.severity == Severity::Error &&
                  (still == nullptr || !still->is_problem());
         });
}

/// A module that a package no longer has ceases to be a target, and so never fails.
void note_dropped_modules(const Snapshot& before, const Snapshot& after, Assessment& result) {
  for (const Target& target : before.sweep.targets) {
    if (!target.works() || after.sweep.target(target.statement) != nullptr ||
        !owners_of(after.sweep.modules, target.module).empty())
      continue;
    const Strings owners = before.owners_of(target.module);
    const Package* owner = owners.empty() ? nullptr : after.package(owners.front());
    if (owner == nullptr) continue;
    const bool is_main = normalise_name(target.module) == owner->name;
    Finding finding{.code = Code::ImportBroken,
                    .severity = is_main ? Severity::Error : Severity::Note,
                    .subject = owner->name,
                    .summary = msg("rehearsal.dropped", {owner->name + " " + owner->version, target.module}),
                    .targets = {target.statement}};
    if (const auto change = std::ranges::find(result.changes, owner->name, &Change::name);
        change != result.changes.end())
      finding.cause = {.changes = {*change}};
    (is_main ? result.broken : result.notes).push_back(std::move(finding));
  }
}

}  // namespace

Assessment assess(const Snapshot& before, Snapshot after, Time now) {
  Assessment result{.changes = by_weight(diff(before, after), after, {})};
  std::erase_if(result.changes, [](const Change& each) { return each.kind != ChangeKind::Package; });
  after.sweep.has_no_past = false;
  for (Target& target : after.sweep.targets) {
    const bool worked = has_worked(target.statement, before);
    if (worked && !target.worked_at) target.worked_at = now;
    if (worked && !target.works() && !target.fails()) {
      result.unchecked.push_back(target.statement);
      if (result.doubt.empty()) result.doubt = target.doubt;
    }
  }
  const Past past = past_of(before, now);
  result.findings = advance(past, after, judge(after), now).findings;
  complete_fixes(result.findings, after);
  for (const Finding& finding : result.findings) {
    const Finding* old = finding_for(past.findings, finding.check());
    const bool stops_a_target = std::ranges::any_of(finding.targets, [&](const std::string& statement) {
      const Target* target = after.sweep.target(statement);
      return target != nullptr && target->fails() && has_worked(statement, before);
    });
    if (old != nullptr && !stops_a_target && !finding.regression && finding.severity <= old->severity)
      continue;
    if (!stops_a_target && !finding.regression && finding.severity != Severity::Error) {
      result.is_inconclusive = result.is_inconclusive || finding.inconclusive;
      if (!finding.latent) result.notes.push_back(finding);
    } else {
      (!stops_a_target && had_failed_otherwise(finding, past, before, after, result.findings)
           ? result.revealed
           : result.broken)
          .push_back(finding);
    }
  }
  note_dropped_modules(before, after, result);
  result.is_inconclusive = result.is_inconclusive || after.depth < before.depth || !after.is_readable();
  return result;
}

Message harm_in(const Assessment& assessment) {
  if (!assessment.broken.empty()) return msg("rehearsal.breaks", {assessment.broken.front().summary});
  if (!assessment.unchecked.empty()) {
    const Message which = msg("rehearsal.unchecked", {listed(assessment.unchecked, 3)});
    return assessment.doubt.empty() ? which : msg("rehearsal.because", {which, assessment.doubt});
  }
  return assessment.is_inconclusive ? msg("rehearsal.inconclusive") : Message();
}

Message why_not_mended(const Finding& fault, const Snapshot& before, const Snapshot& after,
                       const Assessment& assessment, const Strings& removable) {
  const auto is_newcomer = [&](const std::string& package) {
    const auto added_it = [&](const Change& each) { return each.name == package && each.before.empty(); };
    return has(removable, package) || (fault.cause && std::ranges::any_of(fault.cause->changes, added_it));
  };
  for (const Framework& framework : before.frameworks) {
    if (after.framework(framework.module) == nullptr && !std::ranges::all_of(framework.owners, is_newcomer))
      return msg("rehearsal.removes", {framework.title});
  }
  if (const Finding* same = finding_for(assessment.findings, fault.check());
      same != nullptr &&
      (same->is_problem() || (fault.severity == Severity::Note && same->observed != Observed::Refuted)))
    return msg("rehearsal.remains", {same->summary});
  for (const std::string& statement : fault.targets) {
    const Target* target = after.sweep.target(statement);
    const Target* old = before.sweep.target(statement);
    if (target != nullptr && !target->works() && must_work_again(*target, fault, before))
      return msg("rehearsal.still-fails",
                 {statement, target->fails() ? Message(target->failure->text()) : target->doubt});
    const Strings owners = old != nullptr ? before.owners_of(old->module) : Strings();
    if (target == nullptr && !owners.empty() && std::ranges::none_of(owners, is_newcomer) &&
        statement == fault.targets.front())
      return msg("rehearsal.removes", {old->module});
  }
  // A step that a framework has never reached may fail for a reason of its own, such as the driver.
  const Finding* other = first_where(assessment.revealed, [&](const Finding& each) {
    return each.subject == fault.subject && (each.step.value_or(ProbeStep::Import) == ProbeStep::Import ||
                                             progress_of(after) <= progress_of(before));
  });
  return other != nullptr ? msg("rehearsal.morphs", {other->summary}) : Message();
}

}  // namespace gpuvigil
