// `gpuvigil check`: the agent's scan and rules, once, in this process.
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "fix/undo.hpp"
#include "history/blame.hpp"
#include "history/history.hpp"
#include "inventory/terminal.hpp"
#include "model/json.hpp"
#include "rules/rules.hpp"
#include "scan/memo.hpp"
#include "scan/scan.hpp"

namespace gpuvigil {
namespace {

/// The history, if there is one that can be read. A check does not depend on it.
Past past_of(const Folders& folders, const std::string& path) {
  try {
    auto database = open_history(folders);
    if (database && database->has_value()) return History(database->value()).past(path);
  } catch (const DatabaseError&) {
    return {};
  }
  return {};
}

std::vector<Finding> findings_of(const Snapshot& snapshot, Past past) {
  const Verdict verdict = judge(snapshot);
  // Only what this scan saw is reported.
  std::erase_if(past.findings, [&](const Finding& old) {
    const auto same = [&](const Finding& each) { return each.same_as(old); };
    return old.depth > snapshot.depth || std::ranges::none_of(verdict.findings, same);
  });
  // This terminal's variables may differ from those in the history without anything having changed.
  for (std::optional<Baseline>& baseline : past.baselines) {
    if (baseline && value_of(baseline->snapshot.variables.values, library_variable(snapshot.platform)) !=
                        value_of(snapshot.variables.values, library_variable(snapshot.platform))) {
      baseline.reset();
    } else if (baseline) {
      baseline->snapshot.variables = snapshot.variables;
    }
  }
  std::vector<Finding> findings = advance(past, snapshot, verdict, os::now());
  add_undo_fixes(findings, snapshot);
  return findings;
}

int exit_status(const Report& report) {
  if (report.status() == Status::Broken) return 1;
  const auto inconclusive = [](const std::vector<Finding>& findings) {
    return std::ranges::any_of(findings, &Finding::inconclusive);
  };
  const bool incomplete =
      report.environments.empty() || inconclusive(report.machine.findings) ||
      std::ranges::any_of(report.environments, inconclusive, &EnvironmentReport::findings);
  return incomplete ? 2 : 0;
}

}  // namespace

Exit check(const Arguments& arguments) {
  const auto context = Context::load();
  if (!context) return context.error();
  auto environments = chosen_environments(*context, arguments.environments);
  if (!environments) return environments.error();
  environments->insert(environments->begin(), Environment());

  Report report;
  Memo memo;  // So that the driver is asked once.
  for (const Environment& environment : *environments) {
    ScanRequest request = scan_request(environment, from_name<Depth>(arguments.depth).value_or(Depth::Load),
                                       inherited_variables(), context->settings);
    request.assume_gpu = arguments.assume_gpu;
    Past past = past_of(context->folders, environment.path);
    if (const auto& last = past.baselines.front())
      request.known_folders = library_folders_of(last->snapshot, past.findings);
    const Snapshot snapshot = scan(request, memo).snapshot;
    std::vector<Finding> findings = findings_of(snapshot, std::move(past));
    if (environment.is_machine()) {
      report.machine = report_machine(snapshot, std::move(findings));
    } else {
      report.environments.push_back(report_environment(snapshot, std::move(findings), os::now()));
    }
  }
  report.sort();
  if (arguments.json) {
    print_json(dump(report, 2));
  } else {
    print_report(report, arguments.verbose ? Detail::Everything : Detail::Problems);
  }
  return exit_status(report);
}

}  // namespace gpuvigil
