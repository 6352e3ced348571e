#include "compare/assessment.hpp"

#include <array>
#include "compare/compare.hpp"
#include "compare/diff.hpp"
#include "compare/weight.hpp"
#include "model/verdict.hpp"
#include "rules/parties.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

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
  if (!fault.is_of_targets() && target.kind == TargetKind::Package)
    return has(before.owners_of(target.module), fault.subject);
  if (old->failure()->signature() == target.failure()->signature()) return true;
  const bool is_past_known = std::ranges::any_of(fault.trial.targets, [&](const std::string& statement) {
    const Target* other = before.sweep.target(statement);
    return other != nullptr && other->worked_at;
  });
  return !is_past_known &&
         (target.kind != TargetKind::Package || target.statement == fault.trial.targets.front());
}

/// Whether the finding only takes the place of an older fault, and so loses nothing that worked.
bool had_failed_otherwise(const Finding& finding, const Past& past, const Snapshot& before,
                          const Snapshot& after, const std::vector<Finding>& findings) {
  const Strings& targets = finding.trial.targets;
  const bool targets_had_failed =
      !targets.empty() &&
      std::ranges::all_of(targets, [&](const std::string& each) { return before.sweep.fails(each); });
  const Framework* framework = before.framework_of(finding.subject);
  const RunReport* run = framework != nullptr ? before.run_of(framework->module) : nullptr;
  if ((finding.trial.step && run != nullptr && run->passed(*finding.trial.step)) ||
      (run != nullptr && progress_of(after) < progress_of(before)))
    return false;
  return targets_had_failed || std::ranges::any_of(past.findings, [&](const Finding& each) {
           const Finding* still = finding_for(findings, each.check());
           return each.subject == finding.subject && each.severity == Severity::Error &&
                  (still == nullptr || !still->is_problem());
         });
}

std::optional<Effect> effect_of(const Finding& finding, const Past& past, const Snapshot& before,
                                const Snapshot& after, const std::vector<Finding>& findings) {
  const auto is_lost = [&](const std::string& each) {
    return before.sweep.works(each) && after.sweep.fails(each);
  };
  if (std::ranges::any_of(finding.trial.targets, is_lost)) return Effect::Broke;
  const Finding* old = finding_for(past.findings, finding.check());
  if (!finding.is_regression() && old != nullptr && finding.severity <= old->severity) return std::nullopt;
  if (!finding.is_regression() && finding.severity != Severity::Error)
    return finding.latent ? std::nullopt : std::optional(Effect::Noted);
  return had_failed_otherwise(finding, past, before, after, findings) ? Effect::Revealed : Effect::Broke;
}

/// A lesser module that a package no longer has ceases to be a target, and so never fails.
void note_dropped_modules(const Snapshot& before, const Snapshot& after, Assessment& result) {
  for (const Target& target : before.sweep.targets) {
    const Strings owners = before.owners_of(target.module);
    if (!target.works() || after.sweep.target(target.statement) != nullptr ||
        !after.owners_of(target.module).empty() || owners.empty() || after.package(owners.front()) == nullptr)
      continue;
    Finding note{.code = Code::ImportBroken,
                 .subject = target.module,
                 .summary = msg("rehearsal.dropped", {labelled(after, owners.front()), target.module}),
                 .trial = {.targets = {target.statement}}};
    if (finding_for(result.findings, note.check()) != nullptr) continue;
    result.effects[note.check()] = Effect::Noted;
    result.findings.push_back(std::move(note));
  }
}

}  // namespace

std::vector<Finding> Assessment::with(Effect effect) const {
  std::vector<Finding> some = findings;
  std::erase_if(some, [&](const Finding& each) {
    return !effects.contains(each.check()) || effects.at(each.check()) != effect;
  });
  return some;
}

Assessment assess(const Snapshot& before, Snapshot after, Time now) {
  Assessment result{.is_inconclusive = after.depth < before.depth || !after.is_readable()};
  after.sweep.has_no_past = false;
  for (Target& target : after.sweep.targets) {
    if (!before.sweep.works(target.statement)) continue;
    target.worked_at = target.worked_at.value_or(now);
    if (target.works() || target.fails()) continue;
    result.unchecked.push_back(target.statement);
    if (result.doubt.empty()) result.doubt = target.doubt();
  }
  const Past past = past_of(before, now - Duration(1));
  Comparison seen = compare(past, after, judge(after), now);
  result.changes = by_weight(only_packages(seen.changes), after, {});
  result.findings = std::move(seen.findings);
  for (const Finding& finding : result.findings) {
    const std::optional<Effect> effect = effect_of(finding, past, before, after, result.findings);
    if (effect) result.effects[finding.check()] = *effect;
    if (effect == Effect::Noted && finding.inconclusive) result.is_inconclusive = true;
  }
  note_dropped_modules(before, after, result);
  return result;
}

Message harm_in(const Assessment& assessment) {
  if (const auto broken = assessment.with(Effect::Broke); !broken.empty())
    return msg("rehearsal.breaks", {broken.front().summary});
  if (!assessment.unchecked.empty()) {
    const Message which = msg("rehearsal.unchecked", {listed(assessment.unchecked, 3)});
    return assessment.doubt.empty() ? which : msg("rehearsal.because", {which, assessment.doubt});
  }
  return assessment.is_inconclusive ? msg("rehearsal.inconclusive") : Message();
}

Message harm_beyond(const Assessment& accepted, Assessment seen) {
  Strings lost = accepted.unchecked;
  for (const Finding& finding : accepted.with(Effect::Broke)) append(lost, finding.trial.targets);
  const auto is_lost = [&](const std::string& statement) { return has(lost, statement); };
  for (const Finding& finding : accepted.with(Effect::Broke)) {
    const Finding* again = finding_for(seen.findings, finding.check());
    if (again != nullptr && std::ranges::all_of(again->trial.targets, is_lost))
      seen.effects.erase(finding.check());
  }
  std::erase_if(seen.unchecked, is_lost);
  seen.is_inconclusive = seen.is_inconclusive && !accepted.is_inconclusive;
  return harm_in(seen);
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
      (same->is_problem() || (fault.severity == Severity::Note && same->trial.observed != Observed::Refuted)))
    return msg("rehearsal.remains", {same->summary});
  for (const std::string& statement : fault.trial.targets) {
    const Target* target = after.sweep.target(statement);
    const Target* old = before.sweep.target(statement);
    if (target != nullptr && !target->works() && must_work_again(*target, fault, before))
      return msg("rehearsal.still-fails", {statement, target->detail()});
    const Strings owners = old != nullptr ? before.owners_of(old->module) : Strings();
    if (target == nullptr && !owners.empty() && std::ranges::none_of(owners, is_newcomer) &&
        statement == fault.trial.targets.front())
      return msg("rehearsal.removes", {old->module});
  }
  // A step that a framework has never reached may fail for a reason of its own, such as the driver.
  const std::vector<Finding> revealed = assessment.with(Effect::Revealed);
  const Finding* other = first_where(revealed, [&](const Finding& each) {
    return each.subject == fault.subject &&
           (each.trial.step.value_or(ProbeStep::Import) == ProbeStep::Import ||
            progress_of(after) <= progress_of(before));
  });
  return other != nullptr ? msg("rehearsal.morphs", {other->summary}) : Message();
}

}  // namespace gpuvigil
