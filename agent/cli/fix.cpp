// `gpuvigil fix`: prints a plan, and applies it when asked to.

#include "cli/commands.hpp"
#include "cli/examine.hpp"
#include "cli/fix_target.hpp"
#include "cli/fix_undo.hpp"
#include "cli/output.hpp"
#include "fix/execution.hpp"
#include "fix/receipt.hpp"
#include "inventory/permissions.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/files.hpp"

namespace gpuvigil {
namespace {

bool has_automatic_step(const FixTarget& target) {
  return std::ranges::any_of(target.steps(), [](const Step& step) { return step.fix.automatic; });
}

void print_plan(const FixTarget& target) {
  const std::string& path = target.environment().path;
  print(path.empty() ? display_name(path) : path, Style::Bold);
  int number = 0;
  for (const Step& step : target.steps()) {
    for (const Finding& finding : step.findings)
      print("  [" + name_of(finding.code) + "] " + finding.summary.str(),
            finding.severity == Severity::Error ? Style::Red : Style::Yellow);
    print("   " + std::to_string(++number) + ". " +
          (step.fix.automatic ? step.fix.summary.str() : say("apply.by-hand", {step.fix.summary})));
    print_commands(step.fix, step.findings.front());
  }
  if (!path.empty() && !target.environment().trusted) print("  " + say("apply.untrusted"), Style::Dim);
}

Json plan_as_json(const FixTarget& target) {
  Json steps = Json::array();
  for (const Step& step : target.steps()) {
    Json entry = step.fix;
    for (const Finding& finding : step.findings)
      entry["findings"].push_back(
          {{"code", finding.code}, {"subject", finding.subject}, {"summary", finding.summary}});
    steps.push_back(std::move(entry));
  }
  return {{"environment", target.environment().path}, {"steps", steps}};
}

bool has_problem_like(const std::vector<Finding>& findings, const Finding& model) {
  return std::ranges::any_of(findings,
                             [&](const Finding& each) { return each.same_as(model) && each.is_problem(); });
}

bool edits_settings(const Fix& fix) { return std::ranges::any_of(fix.actions, changes_variables); }

Result<Done> run_step(const Step& step, std::vector<FixTarget>& targets, Receipt& receipt) {
  const bool edits = edits_settings(step.fix);
  const Variables before = edits ? new_terminal() : Variables();
  Result<Done> done = Done{};
  receipt.summaries.push_back(step.fix.summary);
  for (const Action& action : step.fix.actions) {
    if (done) done = receipt.run(action, echo_command);
  }
  if (!edits) return done;
  const Variables after = new_terminal();
  for (FixTarget& target : targets) target.follow(before, after);
  return done;
}

/// Whether it worked: the problems that the steps were for are gone, and no other has come.
bool tell_outcome(const std::vector<Step>& steps, const std::vector<Finding>& before,
                  const FixTarget& target) {
  bool worked = true;
  const std::vector<Finding>& now = target.standing().findings;
  for (const Finding& finding : now) {
    if (!finding.needs_attention()) continue;
    const bool by_hand = std::ranges::any_of(steps, [&](const Step& step) {
      return !step.fix.automatic && has_problem_like(step.findings, finding);
    });
    worked = worked && by_hand;
    print(has_problem_like(before, finding) ? say("apply.remains") : say("apply.revealed"), Style::Yellow);
    print_finding(finding, Detail::Problems);
  }
  const Messages place = {display_name(target.environment().path)};
  const bool was_run = !target.standing().snapshot.runs.empty();
  print(!worked   ? say("apply.failed", place)
        : was_run ? say("apply.worked.run", place)
                  : say("apply.worked", place),
        worked ? Style::Green : Style::Red);
  return worked;
}

/// What the plans of one `--apply` have in common.
struct Operation {
  const Folders& folders;
  std::vector<FixTarget>& targets;
  std::string batch;
  bool needs_new_terminal = false;
};

Result<bool> apply_plan(FixTarget& target, Operation& operation) {
  const std::vector<Step> steps = target.steps();
  const std::vector<Finding> before = target.standing().findings;
  if (operation.needs_new_terminal) target.look_again(Depth::Run);
  std::optional<Receipt> receipt;
  for (const Step& step : steps) {
    // An earlier step may have mended this too.
    const auto stands = [&](const Finding& each) {
      return has_problem_like(target.standing().findings, each);
    };
    if (!step.fix.automatic || std::ranges::none_of(step.findings, stands)) continue;
    if (!receipt) {
      auto started =
          Receipt::start(operation.folders.receipts(), target.standing().snapshot, operation.batch);
      if (!started) return started.error();
      operation.batch = receipt.emplace(std::move(*started)).batch;
    }
    const auto done = run_step(step, operation.targets, *receipt);
    if (!done) print(say("apply.stopped", {done.error().message}), Style::Red);
    if (edits_settings(step.fix)) operation.needs_new_terminal = true;
    target.look_again(Depth::Run);
    receipt->after = target.standing().snapshot;
    if (const auto saved = receipt->save(); !saved) return saved.error();
    if (!done) break;
  }
  return tell_outcome(steps, before, target);
}

Exit apply_plans(std::vector<FixTarget>& targets, const Arguments& arguments, const Folders& folders) {
  const auto count = std::ranges::count_if(targets, [](const FixTarget& each) {
    return !each.environment().is_machine() && has_automatic_step(each);
  });
  if (count > 1 && arguments.environments.empty())
    return Error{"several environments can be mended; choose with --env"};
  if (std::ranges::none_of(targets, has_automatic_step)) {
    print(say("apply.nothing-automatic"));
    return 1;
  }
  const auto lock = lock_fixes(folders);
  if (!lock) return lock.error();
  for (const FixTarget& target : targets) warn_of_users(target.environment());
  if (!arguments.yes && !user_agrees(say("apply.question"))) {
    print(say("apply.declined"));
    return 1;
  }
  Operation operation{folders, targets};
  bool all_worked = true;
  for (FixTarget& target : targets) {
    const auto worked = has_automatic_step(target) ? apply_plan(target, operation) : Result<bool>(true);
    if (!worked) return worked.error();
    all_worked = all_worked && *worked;
  }
  if (all_worked && operation.needs_new_terminal) print(say("toast.restart"));
  print(say("apply.can-undo"), Style::Dim);
  return all_worked ? 0 : 1;
}

}  // namespace

Exit fix(const Arguments& arguments) {
  const auto context = Context::load();
  if (!context) return context.error();
  if (arguments.undo) return undo_last_fix(arguments, *context);
  const Strings named = named_or_active(arguments.environments);
  auto environments = chosen_environments(*context, named);
  if (!environments) return environments.error();
  environments->emplace(environments->begin());  // The machine first: its fix may mend the others.

  std::vector<FixTarget> targets;
  for (const Environment& environment : *environments) {
    FixTarget target(*context, environment, arguments.assume_gpu,
                     named.empty() ? FixTarget::Look::Quick : FixTarget::Look::Thorough);
    if (const Snapshot& seen = target.standing().snapshot; !named.empty() && !seen.is_readable())
      return cannot_read(seen);
    if (!target.steps().empty()) targets.push_back(std::move(target));
  }
  if (arguments.json) {
    Json plans = Json::array();
    for (const FixTarget& target : targets) plans.push_back(plan_as_json(target));
    print_json(dump({{"schema", 1}, {"plans", plans}}, 2));
    return 0;
  }
  for (const FixTarget& target : targets) print_plan(target);
  if (targets.empty()) {
    print(say("apply.nothing", {named.empty() ? say("apply.anywhere") : listed(named)}));
    return 0;
  }
  if (arguments.apply) return apply_plans(targets, arguments, context->folders);
  if (const FixTarget* first = first_where(targets, has_automatic_step)) {
    Command command = {first->standing().snapshot.tools.self, "fix", "--apply"};
    if (!first->environment().is_machine()) append(command, {"--env", first->environment().path});
    if (arguments.assume_gpu) command.emplace_back("--assume-gpu");
    print(say("apply.how", {shell_line(command)}));
  }
  return 0;
}

}  // namespace gpuvigil
