// `gpuvigil rollback` and `export`, which both start from a recorded state.

#include "cli/change_output.hpp"
#include "cli/dialogue.hpp"
#include "cli/output.hpp"
#include "compare/diff.hpp"
#include "fix/restore.hpp"
#include "fix/rollback_limits.hpp"
#include "history/scan_choice.hpp"
#include "installers/adapter.hpp"
#include "inventory/permissions.hpp"
#include "os/console.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

bool has_problem(const std::vector<Finding>& findings) {
  return std::ranges::any_of(findings, [](const Finding& each) {
    return each.is_problem() && (each.severity == Severity::Error || each.is_regression());
  });
}

bool wants_previous(const Arguments& arguments) { return lower(trim(arguments.operand)) == "previous"; }

Result<StoredScan> scan_meant(const Context& context, const Arguments& arguments, const std::string& path,
                              const Checkup& now) {
  auto database = open_history(context.folders);
  if (!database) return database.error();
  if (!database->has_value() || !History(database->value()).knows(path))
    return Error{msg("rollback.no-history", {path})};
  const History history(database->value());
  if (wants_previous(arguments)) return previous_scan(history, path, now.snapshot);
  if (!arguments.operand.empty()) return chosen_scan(history, path, arguments.operand);
  if (auto good = last_good_scan(history, path, now.findings)) return std::move(*good);
  return Error{msg("rollback.never-good", {path})};
}

Message describe_scan(const StoredScan& scan) {
  return msg("rollback.scan", {std::to_string(scan.id), os::local_time(scan.at, "%Y-%m-%d %H:%M")});
}

/// A return to the last good state must mend what is broken. One to a state that the user has chosen must
/// only do no harm.
Message why_not_restored(const std::vector<Finding>& faults, const Snapshot& wanted, const Snapshot& before,
                         const Snapshot& after, const Assessment& assessment) {
  Strings later;
  for (const Package& package : before.packages) {
    if (wanted.package(package.name) == nullptr) later.push_back(package.name);
  }
  for (const Finding& fault : faults) {
    if (!fault.is_regression() || fault.muted) continue;
    if (Message why = why_not_mended(fault, before, after, assessment, later); !why.empty()) return why;
  }
  return {};
}

void print_plan(const Rehearsal& rehearsal, const Snapshot& wanted, const RollbackLimits& limits) {
  print(say("try.changes"), Style::Bold);
  print_changes(rehearsal.assessment.changes);
  for (const Change& left : package_changes(wanted, rehearsal.after)) {
    if (!has(limits.packages, left.name))
      print("  " + say("rollback.differs", {describe(left)}), Style::Yellow);
  }
  const std::vector<Finding> lost = rehearsal.assessment.with(Effect::Broke);
  if (!lost.empty()) print(say("try.breaks"), Style::Red);
  print_effects(lost);
}

void print_how_to_apply(const Snapshot& now, const StoredScan& scan, const Arguments& arguments,
                        const Strings& options) {
  Command command = {now.tools.self, "rollback", std::to_string(scan.id),
                     "--apply",      "--env",    now.environment.path};
  append(command, options);
  if (arguments.assume_gpu) command.emplace_back("--assume-gpu");
  if (arguments.pin) command.emplace_back("--pin");
  print(say("apply.how", {shell_line(command)}));
}

/// Gives the exit status. What the user has accepted is no failure.
int tell_outcome(const Checkup& now, const Message& accepted) {
  for (const Finding& finding : now.findings) {
    if (finding.is_problem()) print_finding(finding, Detail::Problems);
  }
  const bool worked = !has_problem(now.findings);
  const Message place = display_name(now.snapshot.environment.path);
  if (!accepted.empty()) {
    print(say("apply.forced", {describe_targets(now.snapshot)}), Style::Yellow);
  } else {
    print(worked ? say("rollback.worked", {place, describe_targets(now.snapshot)})
                 : say("apply.failed", {place}),
          worked ? Style::Green : Style::Red);
  }
  print(say("apply.can-undo"), Style::Dim);
  return worked || !accepted.empty() ? 0 : 1;
}

Exit roll_back(EnvironmentView& target, const StoredScan& scan, const Transaction& transaction,
               Dialogue& dialogue, const Arguments& arguments) {
  const Reference reference = target.reference();
  const Snapshot& now = reference.snapshot;
  const RollbackLimits limits = rollback_limits(scan.snapshot, now, os::real_disk());
  const Message summary = msg("rollback.summary", {describe_scan(scan)});
  print(target.environment().path + ": " + summary.str(), Style::Bold);
  if (!limits.reasons.empty()) print(say("rollback.limits"), Style::Yellow);
  for (const Message& reason : limits.reasons) print("  - " + reason.str(), Style::Yellow);
  const Actions actions = restoring_actions(leaving_alone(limits.packages, scan.snapshot, now), now);
  if (actions.empty()) {
    print(say("rollback.same"));
    return arguments.apply && has_problem(target.checkup().findings) ? 1 : 0;
  }

  auto rehearsal = rehearse(reference, transaction.stage_options(),
                            [&](Stage& stage) { return restore_what_can_be(stage, actions); });
  if (!rehearsal) return Error{msg("rollback.failed", {rehearsal.error().message})};
  print_plan(*rehearsal, scan.snapshot, limits);
  const std::vector<Finding> faults =
      arguments.operand.empty() ? target.checkup().findings : std::vector<Finding>();
  const Objection strict = [&](const Snapshot& before, const Snapshot& after, const Assessment& seen) {
    return seen.is_harmless() ? why_not_restored(faults, scan.snapshot, before, after, seen) : harm_in(seen);
  };
  const Assessment rehearsed = rehearsal->assessment;
  const Message drawback = strict(now, rehearsal->after, rehearsed);
  if (!drawback.empty()) print(say("rollback.drawback", {drawback}), Style::Red);
  if (!drawback.empty() && !dialogue.accepts_harm()) {
    print_how_to_apply(now, scan, arguments, {"--force"});
    return 1;
  }
  auto prepared = rehearsal->stage->update_lock(rehearsal->after);
  if (prepared) prepared = dialogue.offer_pins(*rehearsal);
  if (!prepared) return Error{msg("rollback.failed", {prepared.error().message})};
  print_edits(*rehearsal->stage);
  if (drawback.empty()) print(say("try.harmless", {describe_targets(rehearsal->after)}), Style::Green);
  if (!arguments.apply) {
    print_how_to_apply(now, scan, arguments, {});
    return 0;
  }

  if (!dialogue.is_allowed(target.environment())) return 1;
  const Objection lenient = [&](const Snapshot&, const Snapshot&, const Assessment& seen) {
    return harm_beyond(rehearsed, seen);
  };
  Offer offer{{summary}, std::move(*rehearsal)};
  Batch batch{Act::Rollback};
  const auto objected = transaction.commit(target, offer, batch, drawback.empty() ? strict : lenient);
  if (objected && objected->empty()) return tell_outcome(target.checkup(), drawback);
  print(say("apply.stopped", {objected ? msg("apply.taken-back", {*objected}) : objected.error().message}),
        Style::Red);
  return 1;
}

}  // namespace

Exit rollback(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  const auto environment = one_environment(arguments);
  if (!environment) return environment.error();
  // A mistyped scan is told before the wait for the imports.
  if (const auto scan = scan_meant(*context, arguments, environment->path, {});
      !scan && !arguments.operand.empty())
    return scan.error();
  const auto transaction = Transaction::begin(*context, *environment);
  if (!transaction) return transaction.error();
  Dialogue dialogue(*context, arguments);
  EnvironmentView target(*context, *environment, arguments.assume_gpu, EnvironmentView::Look::Whole);
  const Checkup& now = target.checkup();
  if (!now.snapshot.is_readable()) return cannot_read(now.snapshot);
  if (arguments.operand.empty() && !has_problem(now.findings)) {
    print(say("rollback.healthy", {display_name(environment->path), describe_targets(now.snapshot)}));
    return 0;
  }
  const auto scan = scan_meant(*context, arguments, environment->path, now);
  return scan ? roll_back(target, *scan, *transaction, dialogue, arguments) : scan.error();
}

Exit export_state(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  const Strings named = named_or_active(arguments.environments);
  if (named.size() != 1) return one_environment(arguments).error();
  // The history outlasts the environment.
  const auto environment = named_environment(named.front());
  Checkup now;
  if (environment && (arguments.operand.empty() || wants_previous(arguments)))
    now = EnvironmentView(*context, *environment, false, EnvironmentView::Look::Thorough).checkup();
  auto scan = scan_meant(*context, arguments, environment_key(named.front()), now);
  const bool is_broken = has_problem(now.findings);
  const bool wants_present = environment && arguments.operand.empty() && (!is_broken || !scan);
  if (wants_present && !now.snapshot.is_readable()) return cannot_read(now.snapshot);
  if (wants_present) scan = StoredScan{.at = os::now(), .snapshot = now.snapshot};
  if (!scan) return scan.error();
  // The output is usually redirected to a file.
  if (is_broken && arguments.operand.empty())
    os::write_text(
        os::Stream::Error,
        (wants_present ? say("export.broken") : say("export.earlier", {describe_scan(*scan)})) + "\n");

  const Snapshot& state = scan->snapshot;
  const Installer installer = state.environment.kind == EnvironmentKind::Conda
                                  ? conda_installer(state)
                                  : wheel_installer_of(state, "");
  const Message when =
      wants_present ? Message(os::local_time(scan->at, "%Y-%m-%d %H:%M")) : describe_scan(*scan);
  print("# " + say("export.heading", {display_name(state.environment.path), state.python.version, when}));
  for (const Package& package : state.packages) {
    if (contains(package.version, "+") && !package.origin.is_direct() && !package.is_conda())
      print("# " + say("export.variant", {package.name + " " + package.version}));
  }
  os::write_text(os::Stream::Output, adapter_of(installer).exported(state));
  return 0;
}

}  // namespace gpuvigil
