// `gpuvigil try`: makes an install on a stage, and says what it would break.

#include "base/redact.hpp"
#include "cli/change_output.hpp"
#include "cli/dialogue.hpp"
#include "cli/output.hpp"
#include "fix/pins.hpp"
#include "fix/proposal.hpp"
#include "inventory/permissions.hpp"
#include "model/dependency.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

constexpr int would_break = 1;
constexpr int cannot_tell = 2;

int status_of(const Assessment& assessment) {
  return !assessment.with(Effect::Broke).empty() ? would_break : assessment.is_harmless() ? 0 : cannot_tell;
}

bool is_beyond_limits(const Message& left_out) {
  return left_out.id() == "project.too-large" || left_out.id() == "project.no-time";
}

std::vector<Finding> new_findings(const Assessment& assessment) {
  std::vector<Finding> findings = assessment.with(Effect::Broke);
  append(findings, assessment.with(Effect::Revealed));
  append(findings, assessment.with(Effect::Noted));
  return findings;
}

/// The import of a package that the user has asked for, which is new and does not work.
const Target* failing_newcomer(const Snapshot& before, const Snapshot& after, const Strings& words) {
  return first_where(after.sweep.targets, [&](const Target& target) {
    const auto names_it = [&](const std::string& word) {
      return parse_dependency(word).name == normalise_name(target.module);
    };
    return target.fails() && before.sweep.target(target.statement) == nullptr &&
           std::ranges::any_of(words, names_it);
  });
}

void print_prediction(const Rehearsal& rehearsal) {
  const Assessment& seen = rehearsal.assessment;
  print(seen.changes.empty() ? say("try.no-changes") : say("try.changes"), Style::Bold);
  print_changes(seen.changes);
  print_edits(*rehearsal.stage);
  if (!seen.with(Effect::Broke).empty()) print(say("try.breaks"), Style::Red);
  print_effects(seen.with(Effect::Broke));
  if (!seen.with(Effect::Revealed).empty()) print(say("try.revealed"), Style::Yellow);
  print_effects(seen.with(Effect::Revealed));
  print_effects(seen.with(Effect::Noted));
  if (status_of(seen) == cannot_tell) print(say("try.cannot-tell", {harm_in(seen)}), Style::Yellow);
  if (seen.is_harmless()) print(say("try.harmless", {describe_targets(rehearsal.after)}), Style::Green);
}

Strings shown(Strings words) {
  for (std::string& word : words) word = without_credentials(word);
  return words;
}

Command own_command(const EnvironmentView& target, const Arguments& arguments, const Strings& words) {
  Command command = {target.checkup().snapshot.tools.self, "try", "--apply", "--env",
                     target.environment().path};
  if (arguments.assume_gpu) command.emplace_back("--assume-gpu");
  command.emplace_back("--");
  append(command, shown(words));
  return command;
}

Exit commit_install(EnvironmentView& target, const Transaction& transaction, Dialogue& dialogue,
                    Rehearsal rehearsal) {
  if (!dialogue.is_allowed(target.environment())) return 1;
  const Assessment rehearsed = rehearsal.assessment;
  Offer offer{{}, std::move(rehearsal)};
  // The command line may hold an index's password.
  offer.fix.summary = describe(offer.rehearsal->assessment.changes, 3);
  Batch batch{Act::Install};
  const auto objection = transaction.commit(
      target, offer, batch,
      [&](const Snapshot&, const Snapshot&, const Assessment& seen) { return harm_beyond(rehearsed, seen); });
  if (!objection) return objection.error();
  if (!objection->empty()) return Error{msg("apply.taken-back", {*objection})};
  const Messages targets = {describe_targets(target.checkup().snapshot)};
  dialogue.tell(rehearsed.is_harmless() ? say("try.applied", targets) : say("apply.forced", targets));
  dialogue.tell(say("apply.can-undo"));
  return 0;
}

Exit try_on(EnvironmentView& target, const Transaction& transaction, Dialogue& dialogue,
            const Arguments& arguments, Json& document) {
  Reference reference = target.reference();
  if (!reference.snapshot.is_readable()) return cannot_read(reference.snapshot);
  const auto command = user_command_for(reference.snapshot, arguments.words);
  if (!command) return command.error();
  for (const Message& pin : pins_in_the_way(reference.snapshot, arguments.words)) dialogue.tell(pin);
  auto rehearsal =
      rehearse(reference, transaction.stage_options(), [&](Stage& stage) { return stage.run(*command); });
  if (!rehearsal) return Error{msg("try.failed", {rehearsal.error().message})};
  target.confirm_losses(*rehearsal);
  reference = target.reference();
  const Messages& unread = reference.snapshot.sweep.left_out;
  rehearsal->assessment.is_inconclusive |= std::ranges::any_of(unread, is_beyond_limits);
  for (const Message& line : unread) dialogue.tell(line.str());
  const Assessment seen = rehearsal->assessment;
  const bool goes_on = seen.is_harmless() || arguments.force;
  const bool needs_locking = goes_on && !command->adapter->works_on_projects();
  const auto locked = needs_locking ? rehearsal->stage->update_lock(rehearsal->after) : Done{};
  document.update({{"changes", seen.changes}, {"findings", new_findings(seen)}});
  if (!arguments.json) print_prediction(*rehearsal);
  if (goes_on) {
    if (!locked && arguments.apply) return Error{msg("try.not-locked", {locked.error().message})};
    if (!locked) dialogue.tell(say("sentence", {msg("try.not-locked", {locked.error().message})}));
    if (const Strings loose = rehearsal->stage->past_the_lock(rehearsal->after);
        !loose.empty() && needs_locking)
      dialogue.tell(say("try.loose", {listed(loose, 3)}));
    if (const Target* failing = failing_newcomer(reference.snapshot, rehearsal->after, arguments.words);
        failing != nullptr && !arguments.force) {
      dialogue.tell(say("try.newcomer-fails", {failing->statement, failing->failure()->text()}));
      return arguments.apply ? would_break : 0;
    }
    if (arguments.apply) return commit_install(target, transaction, dialogue, std::move(*rehearsal));
    if (!arguments.json)
      print(say("apply.how", {shell_line(own_command(target, arguments, arguments.words))}));
    return 0;
  }

  rehearsal->stage.reset();
  const Goal goal =
      arguments.no_proposal ? Goal() : harmless_install(arguments.words, reference.snapshot, seen);
  const std::optional<Offer> proposal = Search(reference, goal, transaction.stage_options()).next();
  const std::vector<Change> instead =
      proposal ? proposal->rehearsal.value().assessment.changes : std::vector<Change>();
  if (proposal)
    document["proposal"] = {{"arguments", shown(proposal->found.arguments)}, {"changes", instead}};
  if (arguments.json) return status_of(seen);
  if (proposal) {
    print(say("try.proposal"), Style::Green);
    print_changes(instead);
    print("      " + shell_line(own_command(target, arguments, proposal->found.arguments)), Style::Bold);
  } else if (!seen.with(Effect::Broke).empty() && !arguments.no_proposal) {
    print(say("try.no-proposal"));
  }
  print(seen.with(Effect::Broke).empty() ? say("apply.nothing-changed")
                                         : say("try.refused", {seen.with(Effect::Broke).front().summary}));
  if (arguments.apply) print(say("apply.harm.how"), Style::Dim);
  return status_of(seen);
}

}  // namespace

Exit try_install(const Arguments& arguments) {
  if (arguments.words.empty()) return Error{msg("try.no-arguments")};
  const auto context = load_context();
  if (!context) return context.error();
  const auto environment = one_environment(*context, arguments);
  if (!environment) return environment.error();
  const auto transaction = Transaction::begin(*context, *environment);
  if (!transaction) return transaction.error();
  Dialogue dialogue(*context, arguments);

  EnvironmentView target(*context, *environment, arguments.assume_gpu, EnvironmentView::Look::AsKnown);
  Json document = {{"schema", 1},
                   {"changes", Json::array()},
                   {"findings", Json::array()},
                   {"proposal", nullptr},
                   {"error", nullptr}};
  Exit exit = try_on(target, *transaction, dialogue, arguments, document);
  if (!exit) document["error"] = exit.error().message;
  if (arguments.json) print_json(dump(document, 2));
  return exit;
}

}  // namespace gpuvigil
