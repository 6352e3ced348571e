#include "compare/compare.hpp"

#include "compare/blame.hpp"
#include "compare/diff.hpp"
#include "compare/guess.hpp"
#include "compare/regression.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {

namespace {

/// A prediction that was refuted stays so while nothing that it depends on has changed. After such a change
/// it is in doubt until the probe has looked again.
std::optional<Finding> standing_refutation(Finding old, const Past& past, const Snapshot& snapshot,
                                           const Verdict& verdict) {
  const Finding* again = finding_for(verdict.findings, old.check());
  if (old.trial.observed != Observed::Refuted || again == nullptr || again->trial.observed != Observed::No)
    return std::nullopt;
  const Baseline* baseline = past.at(Depth::Run).of(Question::passes(old.check()));
  old.inconclusive =
      baseline == nullptr || !among_inputs(again->trial, diff(*baseline->snapshot, snapshot)).empty();
  if (old.inconclusive && snapshot.depth == Depth::Run && !snapshot.sweep.unfinished) return std::nullopt;
  std::erase(old.evidence, msg("note.refuted.stale"));
  if (old.inconclusive) old.evidence.push_back(msg("note.refuted.stale"));
  return old;
}

/// Keeps an earlier finding of which this scan can say nothing.
void carry_over(Finding old, const Past& past, const Snapshot& snapshot, Comparison& next) {
  const Outcome outcome = outcome_of(old, snapshot, next.verdict);
  const bool may_come_back = outcome == Outcome::SubjectGone && !old.is_of_targets() &&
                             !is_replaced(old.subject, past.at(Depth::Read), snapshot);
  if (std::optional<Finding> refuted = standing_refutation(old, past, snapshot, next.verdict)) {
    next.findings.push_back(std::move(*refuted));
  } else if (outcome == Outcome::NotChecked && finding_for(past.findings, old.check()) != nullptr) {
    old.stale =
        old.stale || (old.is_problem() && snapshot.is_readable() && !still_holds(old, past, snapshot));
    next.findings.push_back(std::move(old));
  } else if (may_come_back ||
             (outcome == Outcome::NotChecked && finding_for(next.verdict.findings, old.check()) == nullptr)) {
    next.dormant.push_back(std::move(old));
  }
}

/// A scan that only reads cannot see a fault happen, and does not unsay that one did.
void keep_what_was_seen(Finding& finding, const Past& past, const Snapshot& snapshot) {
  const Finding* old = finding_for(past.findings, finding.check());
  const Baseline* run = past.last(Depth::Run);
  if (snapshot.depth == Depth::Run || old == nullptr || run == nullptr ||
      old->trial.items != finding.trial.items)
    return;
  const bool was_seen = old->trial.observed == Observed::Confirmed || !old->trial.targets.empty();
  if (!was_seen || !diff(*run->snapshot, snapshot).empty()) return;
  finding.trial.observed = old->trial.observed;
  finding.trial.targets = old->trial.targets;
  if (old->severity > finding.severity) finding.signature = old->signature;
  finding.severity = std::max(finding.severity, old->severity);
  finding.evidence = old->evidence;
}

}  // namespace

Comparison compare(const Past& past, const Snapshot& snapshot, Verdict verdict, Time now) {
  Comparison next{std::move(verdict), changes_since(past, Depth::Read, snapshot)};
  for (const auto* earlier : {&past.findings, &past.dormant}) {
    for (const Finding& old : *earlier) carry_over(old, past, snapshot, next);
  }
  const Regressions regressions(past, snapshot, next.verdict, now);
  for (Finding finding : next.verdict.findings) {
    if (finding_for(next.findings, finding.check()) != nullptr) continue;
    keep_what_was_seen(finding, past, snapshot);
    if (snapshot.is_readable()) finding.cause = regressions.cause_of(finding);
    if (!finding.cause) finding.cause = guess_from_installs(finding, snapshot);
    next.findings.push_back(std::move(finding));
  }
  sort_findings(next.findings);
  return next;
}

Closure closure_of(const Check& check, const Past& past, const Snapshot& snapshot, const Comparison& seen) {
  const Finding* still = finding_for(seen.findings, check);
  if (still != nullptr && still->is_regression()) return Closure::Open;
  const Finding* old = finding_for(past.findings, check);
  if (old == nullptr || !old->is_of_targets())
    return has_subject(snapshot, check) ? Closure::Mended : Closure::Removed;
  const bool lives_on =
      old->is_regression() && std::ranges::count(seen.findings, old->incident(), &Finding::incident) > 0;
  if (lives_on || outcome_of(*old, snapshot, seen.verdict) == Outcome::Passed) return Closure::Mended;
  const std::string& lead = old->trial.targets.front();
  return is_test_label(lead) && snapshot.sweep.target(lead) == nullptr ? Closure::Dropped : Closure::Removed;
}

Past past_of(const Snapshot& snapshot, Time at) {
  const Comparison first = compare({}, snapshot, judge(snapshot), at);
  const Baseline scan{std::make_shared<Snapshot>(snapshot), at, 1};
  Past past{.findings = first.findings};
  for (size_t depth = 0; depth <= static_cast<size_t>(snapshot.depth); ++depth)
    past.baselines.at(depth) = next_baselines(static_cast<Depth>(depth), {}, scan, first);
  return past;
}

std::vector<Change> changes_since(const Past& past, Depth depth, const Snapshot& snapshot) {
  const Baseline* last = past.last(depth);
  return last != nullptr && snapshot.is_readable() ? diff(*last->snapshot, snapshot) : std::vector<Change>();
}

bool still_holds(const Finding& finding, const Past& past, const Snapshot& snapshot) {
  if (past.last(finding.trial.depth) == nullptr || !snapshot.is_readable() || !snapshot.exists())
    return false;
  const std::vector<Change> changes = changes_since(past, finding.trial.depth, snapshot);
  if (changes.empty() || finding.trial.inputs.empty()) return changes.empty();
  const auto was_blamed = [&](const Change& each) {
    return finding.cause && change_of(finding.cause->changes, each.name) != nullptr;
  };
  return among_inputs(finding.trial, changes).empty() && std::ranges::none_of(changes, was_blamed);
}

}  // namespace gpuvigil
