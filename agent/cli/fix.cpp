// `gpuvigil fix`: prints a plan, applies it when asked to, and takes it back.
#include <iostream>

#include "cli/commands.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "cli/patient.hpp"
#include "fix/effect.hpp"
#include "fix/receipt.hpp"
#include "fix/restore.hpp"
#include "fix/users.hpp"
#include "inventory/terminal.hpp"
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

void warn_of_users(const Environment& environment) {
  const std::vector<os::ProcessInfo> users = users_of(environment);
  if (!users.empty()) print(say("apply.in-use"), Style::Yellow);
  for (const os::ProcessInfo& user : users)
    print("  " + padded(std::to_string(user.id), 8) +
              join({user.command.begin(),
                    user.command.begin() + std::min<std::ptrdiff_t>(3, std::ssize(user.command))},
                   " "),
          Style::Yellow);
}

bool user_agrees() {
  os::write_text(os::Stream::Output, say("apply.question") + " ");
  std::string answer;
  if (!std::getline(std::cin, answer)) print();
  return has(Strings{"y", "yes", "是"}, lower(trim(answer)));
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

Result<Done> run_step(const Step& step, Patient& patient, Receipt& receipt) {
  Result<Done> done = Done{};
  const auto run_all = [&] {
    receipt.summaries.push_back(step.fix.summary);
    for (const Command& command : step.fix.commands) {
      print("> " + shell_line(command), Style::Bold);
      done = receipt.run(command);
      if (!done) return;
    }
  };
  if (edits_settings(step.fix, receipt.before)) {
    patient.follow(run_all);
  } else {
    run_all();
  }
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

Result<bool> apply_plan(Patient& patient, const Folders& folders) {
  const std::vector<Step> steps = patient.steps();
  const Standing before = patient.standing();
  auto receipt = Receipt::start(folders.receipts(), before.snapshot);
  if (!receipt) return receipt.error();
  bool needs_new_terminal = false;
  for (const Step& step : steps) {
    // An earlier step may have mended this too.
    const auto stands = [&](const Finding& each) {
      return has_problem_like(patient.standing().findings, each);
    };
    if (!step.fix.automatic || std::ranges::none_of(step.findings, stands)) continue;
    const auto done = run_step(step, patient, *receipt);
    if (!done) print(say("apply.stopped", {done.error().message}), Style::Red);
    needs_new_terminal = needs_new_terminal || edits_settings(step.fix, before.snapshot);
    patient.look_again(Depth::Run);
    receipt->after = patient.standing().snapshot;
    if (const auto saved = receipt->save(); !saved) return saved.error();
    if (!done) break;
  }
  const bool worked = tell_outcome(steps, before.findings, patient);
  if (worked && needs_new_terminal) print(say("toast.restart"));
  print(say("apply.can-undo"), Style::Dim);
  return worked;
}

Result<std::unique_ptr<os::FileLock>> lock_fixes(const Folders& folders) {
  if (const auto made = os::make_private_folder(folders.state); !made) return made.error();
  auto lock = os::try_lock(paths::join(folders.state, "fix.lock"));
  if (lock && *lock == nullptr) return Error{"another `gpuvigil fix` is at work"};
  return lock;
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
  if (!arguments.yes && !user_agrees()) {
    print(say("apply.declined"));
    return 1;
  }
  bool all_worked = true;
  for (Patient& patient : patients) {
    const auto worked = has_automatic_step(patient) ? apply_plan(patient, folders) : Result<bool>(true);
    if (!worked) return worked.error();
    all_worked = all_worked && *worked;
  }
  return all_worked ? 0 : 1;
}

Result<Done> restore_packages(const Receipt& receipt, const Context& context) {
  Examiner examiner(context, false);
  const Snapshot now =
      examiner.examine(receipt.before.environment, Depth::Read, inherited_variables()).snapshot;
  if (!now.exists) return Done{};
  const Snapshot& after = receipt.after ? *receipt.after : now;
  const std::vector<Change> since = package_changes(after, now);
  const std::vector<Change> still_differ = package_changes(receipt.before, now);
  std::vector<Change> changes = package_changes(receipt.before, after);
  std::erase_if(changes, [&](const Change& change) {
    const auto same_package = [&](const Change& each) { return each.name == change.name; };
    if (std::ranges::none_of(since, same_package)) return false;
    if (std::ranges::any_of(still_differ, same_package))
      print(say("apply.undo.kept", {change.name}), Style::Yellow);
    return true;
  });
  for (const Command& command : restoring_commands(changes, receipt.before, receipt.origins, now)) {
    print("> " + shell_line(command), Style::Bold);
    if (auto done = execute(command); !done) return done;
  }
  return Done{};
}

Exit undo_last_fix(const Arguments& arguments, const Context& context) {
  if (arguments.environments.size() > 1) return Error{"fix --undo takes one --env"};
  const auto lock = lock_fixes(context.folders);
  if (!lock) return lock.error();
  auto latest = Receipt::latest(context.folders.receipts(),
                                arguments.environments.empty()
                                    ? std::nullopt
                                    : std::optional(environment_key(arguments.environments[0])));
  if (!latest) return latest.error();
  if (!latest->has_value()) return Error{"there is no applied fix to undo"};
  Receipt& receipt = latest->value();
  print(say("apply.undo.heading",
            {display_name(receipt.before.environment.path), os::local_time(receipt.at, "%Y-%m-%d %H:%M"),
             join(receipt.summaries, "; ")}),
        Style::Bold);
  warn_of_users(receipt.before.environment);
  while (!receipt.traces.empty()) {
    const auto told = receipt.take_back_last();
    if (!told) return told.error();
    if (!told->empty()) print("  " + *told);
  }
  if (const auto done = restore_packages(receipt, context); !done) {
    print(say("apply.undo.stopped", {done.error().message}), Style::Red);
    return 1;
  }
  os::remove_tree(receipt.folder);
  print(say("apply.undo.done"), Style::Green);
  return 0;
}

}  // namespace

Exit fix(const Arguments& arguments) {
  const auto context = Context::load();
  if (!context) return context.error();
  if (arguments.undo) return undo_last_fix(arguments, *context);
  const Strings named = named_or_active(arguments.environments);
  auto environments = chosen_environments(*context, named);
  if (!environments) return environments.error();
  environments->emplace_back();  // The machine.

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
