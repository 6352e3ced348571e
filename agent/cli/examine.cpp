#include "cli/examine.hpp"

#include "cli/output.hpp"
#include "fix/plan.hpp"
#include "history/blame.hpp"
#include "inventory/terminal.hpp"
#include "rules/rules.hpp"
#include "scan/scan.hpp"

namespace gpuvigil {
namespace {

std::vector<Finding> findings_of(const Snapshot& snapshot, Past past) {
  const Verdict verdict = judge(snapshot);
  for (auto* findings : {&past.findings, &past.dormant})
    std::erase_if(*findings, [&](const Finding& old) { return old.depth > snapshot.depth; });
  // This terminal's variables may differ from those in the history without anything having changed.
  const std::string variable = library_variable(snapshot.platform);
  const auto align = [&](Baseline& baseline) {
    const bool comparable = value_of(baseline.snapshot.variables.values, variable) ==
                            value_of(snapshot.variables.values, variable);
    baseline.snapshot.variables = snapshot.variables;
    return comparable;
  };
  for (Baselines& baselines : past.baselines) {
    if (baselines.last && !align(*baselines.last)) baselines.last.reset();
    for (auto& [check, held] : baselines.skipped) {
      if (held && !align(*held)) held.reset();
    }
    for (auto& [subject, held] : baselines.removed) align(held);
  }
  std::vector<Finding> findings = advance(past, snapshot, verdict, os::now()).findings;
  // Only what this scan saw is reported.
  std::erase_if(findings,
                [&](const Finding& kept) { return finding_for(verdict.findings, kept.check()) == nullptr; });
  complete_fixes(findings, snapshot);
  return findings;
}

}  // namespace

void Examiner::with_history(const std::function<void(const History&)>& work) const {
  try {
    auto database = open_history(context_.folders);
    if (database && database->has_value()) work(History(database->value()));
  } catch (const DatabaseError&) {
    return;
  }
}

Standing Examiner::examine(const Environment& environment, Depth depth, const Variables& variables) {
  const Progress progress(say("progress.checking", {display_name(environment.path)}));
  ScanRequest request = scan_request(environment, depth, variables, context_.settings);
  request.assume_gpu = assume_gpu_;
  Past past;
  with_history([&](const History& history) { past = history.past(environment.path); });
  if (const auto& last = past.at(Depth::Read).last)
    request.known_folders = library_folders_of(last->snapshot, past.findings);
  Scan done;
  if (const auto ended = unless_it_hangs(request, [&] { done = scan(request, memo_); }); !ended)
    return {{.environment = environment}, {scan_failure(environment, ended.error().message)}, os::now()};
  Standing standing{.snapshot = std::move(done.snapshot), .checked_at = os::now()};
  standing.findings = findings_of(standing.snapshot, std::move(past));
  apply_mutes(standing.findings, environment.path, context_.choices.muted);
  return standing;
}

std::vector<Standing> Examiner::examine_all(const std::vector<Environment>& environments, Depth depth) {
  std::vector<Standing> standings = {examine({}, depth, inherited_variables())};
  for (const Environment& environment : environments) {
    const Progress progress(std::to_string(standings.size()) + "/" + std::to_string(environments.size()));
    standings.push_back(examine(environment, depth, inherited_variables()));
  }
  return standings;
}

std::optional<Standing> Examiner::remembered(const std::string& path) const {
  std::optional<Standing> standing;
  with_history([&](const History& history) { standing = history.standing(path); });
  if (standing) apply_mutes(standing->findings, path, context_.choices.muted);
  return standing;
}

std::vector<Event> Examiner::recent_events(const std::string& path, int count) const {
  std::vector<Event> events;
  with_history([&](const History& history) { events = history.timeline(count, path); });
  return events;
}

Report report_of(const std::vector<Standing>& standings) {
  Report report;
  for (const auto& [snapshot, findings, at] : standings) {
    if (snapshot.environment.is_machine()) {
      report.machine = report_machine(snapshot, findings);
    } else {
      report.environments.push_back(report_environment(snapshot, findings, at));
    }
  }
  report.sort();
  return report;
}

}  // namespace gpuvigil
