#include "cli/status_wait.hpp"

#include <thread>

#include "cli/context.hpp"
#include "cli/dialogue.hpp"
#include "cli/output.hpp"
#include "cli/report_output.hpp"
#include "examine/examiner.hpp"
#include "examine/finding_groups.hpp"
#include "rules/rules.hpp"
#include "server/http.hpp"

namespace gpuvigil {
namespace {

std::vector<Finding> needing_attention(const Report& report) {
  std::vector<Finding> findings = report.machine.findings;
  for (const EnvironmentReport& each : report.environments) append(findings, each.findings);
  std::erase_if(findings, std::not_fn(&Finding::needs_attention));
  sort_findings(findings);
  return findings;
}

/// False if the agent has stopped, or is too old to be asked.
bool wait_for_agent(int port, const std::string& path) {
  const Progress progress(say("progress.waiting"));
  if (!call_agent(port, Method::Post, "/api/v1/environments/look", {{"path", path}})) return false;
  for (;;) {
    const auto reply = call_agent(port, Method::Get, "/api/v1/environments/judging", {{"path", path}});
    constexpr int busy = 503;
    if (!reply || (reply->status != 200 && reply->status != busy)) return false;
    if (!parse_object(reply->body).value("judging", true)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

/// Nothing unless an agent has tried the imports there. An empty path means all that it watches.
std::optional<Report> verdict_of_agent(const Folders& folders, const std::string& path) {
  const std::optional<int> port = agent_port(folders);
  auto report = port && wait_for_agent(*port, path) ? agent_report(folders) : Error{};
  if (!report || report->paused) return std::nullopt;
  report->hosts.clear();
  if (path.empty()) {  // It speaks only for what it imports.
    std::erase_if(report->environments, [](const EnvironmentReport& each) {
      return !each.target_counts.were_tried() && !each.untried && !has_problem(each.findings);
    });
    return report->environments.empty() ? std::nullopt : std::optional(*report);
  }
  narrow_to(*report, path);
  if (report->environments.empty()) return std::nullopt;
  const EnvironmentReport& environment = report->environments.front();
  if (environment.untried || environment.target_counts.pending > 0) return std::nullopt;
  return *report;
}

Result<Report> own_verdict(const Context& context, const Arguments& arguments) {
  const auto environment = one_environment(context, arguments);
  if (!environment) return environment.error();
  Examiner examiner(context, arguments.assume_gpu, {environment->path});
  std::vector<Checkup> checkups = examiner.examine_all({*environment}, Depth::Run);
  leave_failures_open(checkups.back().findings, checkups.back().snapshot);
  Report report = report_of(checkups);
  narrow_to(report, environment->path);
  return report;
}

}  // namespace

void narrow_to(Report& report, const std::string& path) {
  report.hosts.clear();
  std::erase_if(report.processes, [&](const StaleProcess& each) { return each.environment != path; });
  std::erase_if(report.environments, [&](const EnvironmentReport& each) { return each.path != path; });
  for (EnvironmentReport& each : report.environments)
    each.untried = each.untried || each.target_counts.working == 0;
}

int exit_status_of(const Report& report) {
  const std::vector<Finding> findings = needing_attention(report);
  if (has_problem(findings)) return 1;
  const bool is_open = std::ranges::any_of(findings, &Finding::inconclusive) ||
                       std::ranges::any_of(report.environments, &EnvironmentReport::untried);
  return is_open || report.environments.empty() ? 2 : 0;
}

Json short_answer(const Report& report, const std::string& path) {
  constexpr size_t most_problems = 3;
  const std::vector<Finding> findings = needing_attention(report);
  const auto groups = groups_of(findings);
  Json problems = Json::array();
  for (const FindingGroup& group : groups) {
    if (problems.size() == most_problems) break;
    const Finding& lead = group.lead();
    Messages affected;
    for (const Finding& each : group.findings) add_once(affected, each.affected);
    problems.push_back({{"code", lead.code},
                        {"summary", lead.summary},
                        {"affected", listed(affected, 5)},
                        {"cause", lead.cause ? Json(describe(lead.cause->changes, 3)) : Json()},
                        {"likely", lead.cause && lead.cause->is_guess()},
                        {"command", group.fix() != nullptr ? Json(group.fix()->line()) : Json()}});
  }
  size_t working = 0;
  size_t all = 0;
  for (const EnvironmentReport& each : report.environments) {
    working += each.target_counts.working;
    all += each.target_counts.all();
  }
  return {{"schema", 1},
          {"environment", path.empty() ? Json() : Json(path)},
          {"status", std::max(report.status(), exit_status_of(report) == 2 ? Status::Unknown : Status::Ok)},
          {"targets", {{"working", working}, {"all", all}}},
          {"problems", problems},
          {"more_problems", groups.size() - problems.size()}};
}

Exit await_status(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  const Strings meant = environment_keys(named_or_at_hand(arguments.environments));
  const std::string path = meant.empty() ? "" : meant.front();
  const std::optional<Report> known = verdict_of_agent(context->folders, path);
  const Result<Report> report = known ? *known : own_verdict(*context, arguments);
  if (!report && arguments.json) {
    Json answer = short_answer({}, path);
    answer["error"] = report.error().message;
    print_json(dump(answer, 2));
  }
  if (!report) return report.error();
  if (arguments.json) {
    print_json(dump(short_answer(*report, path), 2));
  } else {
    print_report(*report);
  }
  return exit_status_of(*report);
}

}  // namespace gpuvigil
