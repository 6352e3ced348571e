// A finding is a regression if its check passed when it was last made, and something has changed since. While
// its package stays broken, the cause follows the later changes, so that Undo always leads to the last state
// that worked.
#include "history/regression.hpp"

#include <set>
#include "history/blame.hpp"
#include "history/diff.hpp"
#include "history/failure_blame.hpp"
#include "model/names.hpp"

namespace gpuvigil {
namespace {

bool lost_a_library(const Cause& cause) {
  return cause.narrowed && std::ranges::any_of(cause.changes, [](const Change& change) {
           return change.kind == ChangeKind::Library && !change.before.empty();
         });
}

/// Whether another package now provides the framework that `package` did, as tensorflow does
/// tensorflow-cpu's.
bool is_replaced(const std::string& package, const Baselines& baselines, const Snapshot& now) {
  const Baseline* held = baselines.with(package);
  const Framework* framework = held != nullptr ? held->snapshot->framework_of(package) : nullptr;
  return framework != nullptr && now.framework(framework->module) != nullptr;
}

bool is_of_targets(const Finding& finding) { return info_of(finding.code).about == About::Imports; }

/// The imports of packages that have worked and are no longer targets, since a package may come back. Each
/// keeps a snapshot in use, so only those of the last few removals count.
std::map<std::string, Baseline> absent_targets(const Baselines& before, const Sweep& now) {
  constexpr size_t most_removals = 10;
  std::map<std::string, Baseline> absent;
  std::set<Time> removals;
  for (const Target& target : remembered_sweep(before).targets) {
    const Baseline* held = before.where_worked(target.statement);
    const bool is_of_package = target.kind == TargetKind::Framework || target.kind == TargetKind::Package;
    if (held == nullptr || !is_of_package || now.target(target.statement) != nullptr) continue;
    absent.emplace(target.statement, *held);
    removals.insert(held->at);
  }
  while (removals.size() > most_removals) removals.erase(removals.begin());
  std::erase_if(absent, [&](const auto& each) { return !removals.contains(each.second.at); });
  return absent;
}

class Advancer {
 public:
  Advancer(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now)
      : past_(past), snapshot_(snapshot), verdict_(verdict), now_(now), earlier_(past.findings) {
    append(earlier_, past.dormant);
  }

  Advance run() {
    Advance next;
    for (const Finding& old : earlier_) {
      const Outcome outcome = outcome_of(old, snapshot_, verdict_);
      const bool was_shown = finding_for(past_.findings, old.check()) != nullptr;
      if (std::optional<Finding> refuted = standing_refutation(old)) {
        next.findings.push_back(std::move(*refuted));
      } else if (outcome == Outcome::NotChecked && was_shown) {
        next.findings.push_back(old);
        next.findings.back().stale =
            old.stale || (old.is_problem() && snapshot_.is_readable() && !still_holds(old, past_, snapshot_));
      } else if ((outcome == Outcome::SubjectGone && !is_of_targets(old) &&
                  !is_replaced(old.subject, past_.at(Depth::Read), snapshot_)) ||
                 (outcome == Outcome::NotChecked && finding_for(verdict_.findings, old.check()) == nullptr)) {
        next.dormant.push_back(old);
      }
    }
    for (Finding finding : verdict_.findings) {
      if (finding_for(next.findings, finding.check()) != nullptr) continue;
      keep_what_was_seen(finding);
      if (snapshot_.is_readable()) is_of_targets(finding) ? trace_targets(finding) : trace(finding);
      if (!finding.regression && finding.failure) finding.cause = likely_cause_of_failure(finding, snapshot_);
      if (!finding.cause && finding.is_problem() && !is_of_targets(finding))
        finding.cause = likely_cause(finding, snapshot_);
      next.findings.push_back(std::move(finding));
    }
    sort_findings(next.findings);
    return next;
  }

 private:
  /// A prediction that was refuted stays so while nothing that it depends on has changed. After such a change
  /// it is in doubt until the probe has looked again.
  std::optional<Finding> standing_refutation(Finding old) const {
    const Finding* again = finding_for(verdict_.findings, old.check());
    if (old.observed != Observed::Refuted || again == nullptr || again->observed != Observed::No)
      return std::nullopt;
    const Baseline* baseline = past_.at(Depth::Run).of(old.check());
    old.inconclusive =
        baseline == nullptr || blame(*again, diff(*baseline->snapshot, snapshot_), now_).narrowed;
    if (old.inconclusive && snapshot_.depth == Depth::Run && !snapshot_.sweep.unfinished) return std::nullopt;
    std::erase(old.evidence, msg("note.refuted.stale"));
    if (old.inconclusive) old.evidence.push_back(msg("note.refuted.stale"));
    return old;
  }

  /// A scan that only reads cannot see a fault happen, and does not unsay that one did.
  void keep_what_was_seen(Finding& finding) const {
    const Finding* old = finding_for(past_.findings, finding.check());
    const std::optional<Baseline>& run = past_.at(Depth::Run).last;
    if (snapshot_.depth == Depth::Run || old == nullptr || !run || old->items != finding.items) return;
    if ((old->observed != Observed::Confirmed && old->targets.empty()) ||
        !diff(*run->snapshot, snapshot_).empty())
      return;
    finding.observed = old->observed;
    if (old->severity > finding.severity) finding.signature = old->signature;
    finding.severity = std::max(finding.severity, old->severity);
    finding.evidence = old->evidence;
    finding.targets = old->targets;
  }

  /// Whether what a note is about was there, and could use the GPU, so that something has been lost.
  bool had_it_before(const Finding& finding, const Snapshot& before) const {
    if (finding.code == Code::CpuBuild) {
      const Framework* framework = before.framework(snapshot_.framework_of(finding.subject)->module);
      return framework != nullptr && framework->cuda_build();
    }
    // Its package may have been known by another that shares its folder.
    return before.package(finding.subject) != nullptr &&
           std::ranges::none_of(earlier_, [&](const Finding& each) {
             return each.severity == Severity::Error &&
                    (each.subject == finding.subject || each.code == Code::PackageClash);
           });
  }

  bool was_whole(const Finding& finding) const {
    return std::ranges::none_of(earlier_, [&](const Finding& each) {
      return each.subject == finding.subject && each.observed != Observed::Refuted &&
             (each.severity == Severity::Error || each.inconclusive || each.same_as(finding));
    });
  }

  /// Whether the finding's package was imported, and worked, in that very state.
  bool was_run(const Finding& finding, const Baseline& state) const {
    const Baseline* run =
        state.snapshot->depth == Depth::Run ? &state : past_.at(Depth::Run).with(finding.subject);
    if (run == nullptr || (run != &state && !diff(*run->snapshot, *state.snapshot).empty())) return false;
    const Framework* framework = run->snapshot->framework_of(finding.subject);
    const std::string module =
        framework != nullptr ? framework->module : replace_all(finding.subject, "-", "_");
    const RunReport* probe = run->snapshot->run_of(module);
    const Target* target = run->snapshot->sweep.target(import_statement(module));
    return probe != nullptr ? probe->passed(ProbeStep::Import) : target != nullptr && target->works();
  }

  /// The regression that ends with this scan only because the blamed thing has gone wrong in another way.
  const Finding* predecessor_of(const Finding& finding, const Cause& cause) const {
    return first_where(earlier_, [&](const Finding& each) {
      return each.regression && each.subject == finding.subject && !each.same_as(finding) &&
             finding_for(verdict_.findings, each.check()) == nullptr && continues(*each.cause, cause.changes);
    });
  }

  static void inherit(Finding& finding, const Finding& old) {
    for (const std::string& item : old.new_items) {
      if (has(finding.items, item)) finding.new_items.push_back(item);
    }
    if (finding.new_items.empty()) return;
    finding.regression = true;
    finding.cause = old.cause;
    finding.incident = old.incident;
  }

  /// Works out whether the finding is a regression, and of what.
  void trace(Finding& finding) const {
    if (!info_of(finding.code).can_be_blamed) return;
    const Finding* old = finding_for(earlier_, finding.check());
    Strings added = finding.items;
    if (old != nullptr) {
      inherit(finding, *old);
      std::erase_if(added, [&](const std::string& item) { return has(old->items, item); });
    }
    const bool was_refuted = old != nullptr && old->observed == Observed::Refuted;
    // A crash or a hang is compared with the last scan that took its step.
    const Check check{finding.step ? failure_of(*finding.step) : finding.code, finding.subject};
    const Baseline* baseline = past_.at(was_refuted ? Depth::Run : finding.depth).of(check);
    if (baseline == nullptr || (added.empty() && !finding.regression)) return;

    const std::vector<Change> changes = diff(*baseline->snapshot, snapshot_);
    Cause cause = blame(finding, changes, now_);
    cause.dependants = dependants_of(cause.changes, changes, snapshot_);
    if (finding.failure && !changes.empty())
      cause = blame_failure(finding, *baseline->snapshot, snapshot_, now_);
    if (added.empty()) {
      const bool fails_anew = !old->symptom.empty() && old->symptom != finding.symptom;
      finding.cause = followed(*finding.cause, changes, fails_anew ? cause : Cause());
      return;
    }
    const bool is_loss =
        finding.is_loss ? had_it_before(finding, *baseline->snapshot) : lost_a_library(cause);
    if (cause.changes.empty() || (finding.severity == Severity::Note && !is_loss)) return;

    finding.incident = 0;
    if (finding.regression) {
      cause = followed(*finding.cause, changes, cause);
      cause.at = now_;
    } else if (const Finding* predecessor = predecessor_of(finding, cause)) {
      cause = followed(*predecessor->cause, changes, cause);
      finding.incident = predecessor->incident;
    } else if (was_whole(finding)) {
      cause.last_good = baseline->at;
      cause.seen_to_work = was_run(finding, *baseline);
    }
    finding.regression = true;
    finding.cause = std::move(cause);
    append(finding.new_items, added);
  }

  /// Each target has a baseline of its own, so what counts is whether it worked, under whichever finding.
  void trace_targets(Finding& finding) const {
    const Baselines& runs = past_.at(Depth::Run);
    const Baseline* newest = nullptr;
    for (const std::string& statement : finding.targets) {
      const Baseline* worked = runs.where_worked(statement);
      if (worked != nullptr && (newest == nullptr || worked->at > newest->at)) newest = worked;
    }
    if (newest == nullptr || !runs.last || finding.severity != Severity::Error) return;
    Cause cause = blame_failure(finding, *newest->snapshot, snapshot_, now_);
    cause.last_good = newest->at;
    cause.seen_to_work = true;
    const Finding* old = first_where(past_.findings, [&](const Finding& each) {
      return each.regression && is_of_targets(each) && each.cause->at > newest->at &&
             (each.same_as(finding) ||
              std::ranges::find_first_of(each.targets, finding.targets) != each.targets.end());
    });
    if (old != nullptr) {
      cause = followed(*old->cause, diff(*runs.last->snapshot, snapshot_),
                       old->symptom != finding.symptom && cause.narrowed ? cause : Cause());
      finding.incident = old->incident;
    } else if (cause.changes.empty() || failed_unblamed(finding) ||
               (!cause.narrowed && was_edited(finding))) {
      return;
    }
    finding.regression = true;
    finding.cause = std::move(cause);
  }

  /// What began to fail with nothing to blame is not the doing of whatever changes next.
  bool failed_unblamed(const Finding& finding) const {
    const Sweep& last = past_.at(Depth::Run).last->snapshot->sweep;
    return std::ranges::any_of(past_.findings, [&](const Finding& each) {
      return !each.regression && each.severity != Severity::Note && each.symptom == finding.symptom &&
             std::ranges::all_of(finding.targets, [&](const std::string& statement) {
               return last.target(statement) == nullptr || !last.target(statement)->works();
             });
    });
  }

  bool was_edited(const Finding& finding) const {
    return snapshot_.sweep.target(finding.targets.front())->was_edited;
  }

  const Past& past_;
  const Snapshot& snapshot_;
  const Verdict& verdict_;
  Time now_;
  std::vector<Finding> earlier_;
};

}  // namespace

const Baseline* Baselines::with(const std::string& subject) const {
  const auto before_removal = removed.find(subject);
  return before_removal != removed.end() ? &before_removal->second : last ? &*last : nullptr;
}

const Baseline* Baselines::of(const Check& check) const {
  if (!last || !has(known_codes, name_of(check.code))) return nullptr;
  if (const auto held = skipped.find(check); held != skipped.end())
    return held->second ? &*held->second : nullptr;
  return with(check.subject);
}

Advance advance(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now) {
  return Advancer(past, snapshot, verdict, now).run();
}

const Baseline* Baselines::where_worked(const std::string& statement) const {
  if (const auto held = worked.find(statement); held != worked.end()) return &held->second;
  const Target* target = last ? last->snapshot->sweep.target(statement) : nullptr;
  return target != nullptr && target->works() ? &*last : nullptr;
}

Sweep remembered_sweep(const Baselines& runs) {
  Sweep sweep = runs.last ? runs.last->snapshot->sweep : Sweep();
  for (const auto& [statement, held] : runs.worked) {
    const Target* target = held.snapshot->sweep.target(statement);
    if (target != nullptr && sweep.target(statement) == nullptr) sweep.targets.push_back(*target);
  }
  return sweep;
}

bool still_holds(const Finding& finding, const Past& past, const Snapshot& snapshot) {
  const std::optional<Baseline>& last = past.at(finding.depth).last;
  if (!last || !snapshot.is_readable() || !snapshot.exists) return false;
  const std::vector<Change> changes = diff(*last->snapshot, snapshot);
  if (changes.empty() || finding.inputs.empty()) return changes.empty();
  return !blame(finding, changes, {}).narrowed &&
         !(finding.cause && std::ranges::any_of(changes, [&](const Change& each) {
             return std::ranges::find(finding.cause->changes, each.name, &Change::name) !=
                    finding.cause->changes.end();
           }));
}

Sweep standing_sweep(const Baseline* last_run, const Snapshot& snapshot) {
  if (snapshot.depth == Depth::Run || last_run == nullptr || !snapshot.usage.has_targets)
    return snapshot.sweep;
  Sweep sweep = last_run->snapshot->sweep;
  if (diff(*last_run->snapshot, snapshot).empty()) return sweep;
  for (Target& target : sweep.targets) target.set({});
  return sweep;
}

Baselines next_baselines(Depth depth, const Baselines& before, const Baseline& scan, const Verdict& verdict,
                         const Advance& advanced) {
  Baselines next{.last = scan};
  for (const Code code : rule_codes()) next.known_codes.push_back(name_of(code));
  for (const auto& [check, why] : verdict.skipped) {
    if (finding_for(verdict.findings, check) != nullptr) continue;
    const Baseline* last_made = before.of(check);
    const bool counts = last_made != nullptr && has_subject(*last_made->snapshot, check);
    next.skipped[check] = counts ? std::optional(*last_made) : std::nullopt;
  }
  if (!before.last) return next;
  for (const Target& target : scan.snapshot->sweep.targets) {
    const Baseline* held =
        depth == Depth::Run && !target.works() ? before.where_worked(target.statement) : nullptr;
    if (held != nullptr) next.worked.emplace(target.statement, *held);
  }
  if (depth == Depth::Run) next.worked.merge(absent_targets(before, scan.snapshot->sweep));

  Strings subjects;
  for (const auto& each : before.removed) subjects.push_back(each.first);
  for (const Framework& framework : before.last->snapshot->frameworks) subjects.push_back(framework.package);
  for (const Finding& finding : advanced.dormant) subjects.push_back(finding.subject);
  for (const std::string& subject : subjects) {
    const Check any{Code::ImportFailed, subject};
    const Baseline& held = *before.with(subject);
    if (!has_subject(*scan.snapshot, any) && has_subject(*held.snapshot, any) &&
        !is_replaced(subject, before, *scan.snapshot))
      next.removed.emplace(subject, held);
  }
  for (const auto& each : before.skipped) {
    if (next.removed.contains(each.first.subject)) next.skipped.insert(each);
  }
  return next;
}

}  // namespace gpuvigil
