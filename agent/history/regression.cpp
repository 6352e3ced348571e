#include "history/regression.hpp"

#include "history/blame.hpp"
#include "history/diff.hpp"

namespace gpuvigil {
namespace {

bool lost_a_library(const Cause& cause) {
  return cause.narrowed && std::ranges::any_of(cause.changes, [](const Change& change) {
           return change.kind == ChangeKind::Library && !change.before.empty();
         });
}

/// Whether what the note is about was there, and could use the GPU, so that something has been lost.
bool had_it_before(const Finding& finding, const Snapshot& before, const std::vector<Finding>& found_before) {
  // Its package may have been known by another that shares its folder.
  const bool was_broken = std::ranges::any_of(found_before, [&](const Finding& each) {
    return each.severity == Severity::Error &&
           (each.subject == finding.subject || each.code == "package-clash");
  });
  if (finding.code != "cpu-build") return !was_broken && before.package(finding.subject) != nullptr;
  return std::ranges::any_of(before.frameworks, [&](const Framework& each) {
    return each.cuda_build && finding.affected.str().starts_with(each.title);
  });
}

void inherit_regression(Finding& finding, const Finding& old) {
  for (const std::string& item : old.new_items) {
    if (has(finding.items, item)) finding.new_items.push_back(item);
  }
  if (finding.new_items.empty()) return;
  finding.regression = true;
  finding.cause = old.cause;
  finding.incident = old.incident;
}

void look_for_regression(Finding& finding, const Finding* old, const Past& past, const Snapshot& snapshot,
                         Time now) {
  Strings added = finding.items;
  if (old != nullptr) std::erase_if(added, [&](const std::string& item) { return has(old->items, item); });
  const std::optional<Baseline>& baseline = past.baselines.at(static_cast<size_t>(finding.depth));
  if (added.empty() || !baseline || !has(baseline->checked, finding.code)) return;

  const std::vector<Change> changes = diff(baseline->snapshot, snapshot);
  Cause cause = blame(finding, changes, now);
  const bool is_loss =
      finding.is_loss ? had_it_before(finding, baseline->snapshot, past.findings) : lost_a_library(cause);
  if (cause.changes.empty() || (finding.severity == Severity::Note && !is_loss)) return;
  cause.dependants = dependants_of(cause.changes, changes, snapshot);
  const bool was_whole = std::ranges::none_of(past.findings, [&](const Finding& each) {
    return each.subject == finding.subject &&
           (each.severity == Severity::Error || each.inconclusive || each.same_as(finding));
  });
  if (was_whole) cause.last_good = baseline->at;
  if (finding.cause) {
    for (const Change& change : finding.cause->changes) add_once(cause.changes, change);
    for (const Change& change : finding.cause->dependants) add_once(cause.dependants, change);
    cause.last_good = finding.cause->last_good;
  }
  finding.regression = true;
  finding.cause = std::move(cause);
  finding.incident = 0;
  append(finding.new_items, added);
}

}  // namespace

std::vector<Finding> advance(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now) {
  std::vector<Finding> findings;
  const auto twin_in = [](const std::vector<Finding>& some, const Finding& finding) {
    return first_where(some, [&](const Finding& each) { return each.same_as(finding); });
  };
  for (const Finding& old : past.findings) {
    // What a deeper scan saw outranks this one, as long as its package is there.
    const bool deeper = old.depth > snapshot.depth;
    const bool unchecked =
        (has(verdict.unchecked, old.code) || has(verdict.unchecked, old.code + " " + old.subject)) &&
        twin_in(verdict.findings, old) == nullptr;
    const auto is_subject = [&](const Framework& each) { return each.package == old.subject; };
    const bool subject_present = snapshot.environment.is_machine() ||
                                 snapshot.package(old.subject) != nullptr ||
                                 std::ranges::any_of(snapshot.frameworks, is_subject);
    if ((deeper || unchecked) && subject_present) findings.push_back(old);
  }

  for (Finding finding : verdict.findings) {
    if (twin_in(findings, finding) != nullptr) continue;
    const Finding* old = twin_in(past.findings, finding);
    if (old != nullptr) inherit_regression(finding, *old);
    look_for_regression(finding, old, past, snapshot, now);
    if (!finding.regression && finding.is_problem()) finding.cause = likely_cause(finding, snapshot);
    findings.push_back(std::move(finding));
  }
  sort_findings(findings);
  return findings;
}

}  // namespace gpuvigil
