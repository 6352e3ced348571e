// `gpuvigil fix`: prints a plan, and applies it when asked to.

#include "cli/commands.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "cli/patient.hpp"
#include "cli/unfix.hpp"
#include "fix/effect.hpp"
#include "fix/receipt.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/files.hpp"

namespace gpuvigil {
namespace {

bool has_automatic_step(const Patient& patient) {
  return std::ranges::any_of(patient.steps(), [](const Step& step) { return step.fix.automatic; });
}

void print_plan(const Patient& patient) {
  const std::string& path = patient.environment().path;
  print(path.empty() ? display_name(path) : path, Style::Bold);
  int number = 0;
  for (const Step& step : patient.steps()) {
    for (const Finding& finding : step.findings)
      print("  [" + finding.code + "] " + finding.summary,
            finding.severity == Severity::Error ? Style::Red : Style::Yellow);
    print("   " + std::to_string(++number) + ". " +
          (step.fix.automatic ? step.fix.summary : say("apply.by-hand", {step.fix.summary})));
    print_commands(step.fix, step.findings.front());
  }
  if (!path.empty() && !patient.environment().trusted) print("  " + say("apply.untrusted"), Style::Dim);
}

Json plan_as_json(const Patient& patient) {
  Json steps = Json::array();
  for (const Step& step : patient.steps()) {
    Json entry = step.fix;
    for (const Finding& finding : step.findings)
      entry["findings"].push_back(
          {{"code", finding.code}, {"subject", finding.subject}, {"summary", finding.summary}});
    steps.push_back(std::move(entry));
  }
  return {{"environment", patient.environment().path}, {"steps", steps}};
}

bool has_problem_like(const std::vector<Finding>& findings, const Finding& model) {
  return std::ranges::any_of(findings,
                             [&](const Finding& each) { return each.same_as(model) && each.is_problem(); });
}

bool edits_settings(const Fix& fix, const Snapshot& snapshot) {
  return std::ranges::any_of(fix.commands, [&](const Command& command) {
    return command[0] == "sed" ||
           has(std::vector{EffectKind::Append, EffectKind::Reversible}, effect_of(command, snapshot)->kind);
  });
}

Result<Done> run_step(const Step& step, std::vector<Patient>& patients, Receipt& receipt) {
  const bool edits = edits_settings(step.fix, receipt.before);
  const Variables before = edits ? new_terminal() : Variables();
  Result<Done> done = Done{};
  receipt.summaries.push_back(step.fix.summary);
  for (auto command = step.fix.commands.begin(); done && command != step.fix.commands.end(); ++command) {
    print("> " + shell_line(*command), Style::Bold);
    done = receipt.run(*command);
  }
  if (!edits) return done;
  const Variables after = new_terminal();
  for (Patient& patient : patients) patient.follow(before, after);
  return done;
}

/// Whether it worked: the problems that the steps were for are gone, and no other has come.
bool tell_outcome(const std::vector<Step>& steps, const std::vector<Finding>& before,
                  const Patient& patient) {
  bool worked = true;
  const std::vector<Finding>& now = patient.standing().findings;
  for (const Finding& finding : now) {
    if (!finding.needs_attention()) continue;
    const bool by_hand = std::ranges::any_of(steps, [&](const Step& step) {
      return !step.fix.automatic && has_problem_like(step.findings, finding);
    });
    worked = worked && by_hand;
    print(has_problem_like(before, finding) ? say("apply.remains") : say("apply.revealed"), Style::Yellow);
    print_finding(finding, Detail::Problems);
  }
  const Strings place = {display_name(patient.environment().path)};
  const bool was_run = !patient.standing().snapshot.runs.empty();
  print(!worked   ? say("apply.failed", place)
        : was_run ? say("apply.worked.run", place)
                  : say("apply.worked", place),
        worked ? Style::Green : Style::Red);
  return worked;
}

/// What the plans of one `--apply` have in common.
struct Operation {
  const Folders& folders;
  std::vector<Patient>& patients;
  std::string batch;
  bool needs_new_terminal = false;
};

Result<bool> apply_plan(Patient& patient, Operation& operation) {
  const std::vector<Step> steps = patient.steps();
  const std::vector<Finding> before = patient.standing().findings;
  if (operation.needs_new_terminal) patient.look_again(Depth::Run);
  std::optional<Receipt> receipt;
  for (const Step& step : steps) {
    // An earlier step may have mended this too.
    const auto stands = [&](const Finding& each) {
      return has_problem_like(patient.standing().findings, each);
    };
    if (!step.fix.automatic || std::ranges::none_of(step.findings, stands)) continue;
    if (!receipt) {
      auto started =
          Receipt::start(operation.folders.receipts(), patient.standing().snapshot, operation.batch);
      if (!started) return started.error();
      operation.batch = receipt.emplace(std::move(*started)).batch;
    }
    const auto done = run_step(step, operation.patients, *receipt);
    if (!done) print(say("apply.stopped", {done.error().message}), Style::Red);
    if (edits_settings(step.fix, receipt->before)) operation.needs_new_terminal = true;
    patient.look_again(Depth::Run);
    receipt->after = patient.standing().snapshot;
    if (const auto saved = receipt->save(); !saved) return saved.error();
    if (!done) break;
  }
  return tell_outcome(steps, before, patient);
}

Exit apply_plans(std::vector<Patient>& patients, const Arguments& arguments, const Folders& folders) {
  const auto count = std::ranges::count_if(patients, [](const Patient& each) {
    return !each.environment().is_machine() && has_automatic_step(each);
  });
  if (count > 1 && arguments.environments.empty())
    return Error{"several environments can be mended; choose with --env"};
  if (std::ranges::none_of(patients, has_automatic_step)) {
    print(say("apply.nothing-automatic"));
    return 1;
  }
  const auto lock = lock_fixes(folders);
  if (!lock) return lock.error();
  for (const Patient& patient : patients) warn_of_users(patient.environment());
  if (!arguments.yes && !user_agrees(say("apply.question"))) {
    print(say("apply.declined"));
    return 1;
  }
  Operation operation{folders, patients};
  bool all_worked = true;
  for (Patient& patient : patients) {
    const auto worked = has_automatic_step(patient) ? apply_plan(patient, operation) : Result<bool>(true);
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

  std::vector<Patient> patients;
  for (const Environment& environment : *environments) {
    Patient patient(*context, environment, arguments.assume_gpu,
                    named.empty() ? Patient::Look::Quick : Patient::Look::Thorough);
    if (!patient.steps().empty()) patients.push_back(std::move(patient));
  }
  if (arguments.json) {
    Json plans = Json::array();
    for (const Patient& patient : patients) plans.push_back(plan_as_json(patient));
    print_json(dump({{"schema", 1}, {"plans", plans}}, 2));
    return 0;
  }
  for (const Patient& patient : patients) print_plan(patient);
  if (patients.empty()) {
    print(say("apply.nothing", {named.empty() ? say("apply.anywhere") : listed(named)}));
    return 0;
  }
  if (arguments.apply) return apply_plans(patients, arguments, context->folders);
  if (const Patient* first = first_where(patients, has_automatic_step)) {
    Command command = {first->standing().snapshot.tools.self, "fix", "--apply"};
    if (!first->environment().is_machine()) append(command, {"--env", first->environment().path});
    if (arguments.assume_gpu) command.emplace_back("--assume-gpu");
    print(say("apply.how", {shell_line(command)}));
  }
  return 0;
}

}  // namespace gpuvigil
