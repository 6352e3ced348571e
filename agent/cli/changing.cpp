#include "cli/changing.hpp"

#include <thread>

#include "cli/change_output.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "fix/commit.hpp"

#include "history/diff.hpp"
#include "inventory/terminal.hpp"
#include "model/paths.hpp"
#include "model/redact.hpp"
#include "os/console.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"
#include "watch/installers.hpp"

namespace gpuvigil {
namespace {

constexpr Duration installer_patience = std::chrono::minutes(2);

/// Whether the packages are still those that the stage was made from.
Result<Done> is_undisturbed(const Context& context, const FixTarget& target) {
  const Snapshot& before = target.reference().snapshot;
  const Snapshot now =
      Examiner(context, false).examine(target.environment(), Depth::Read, {before.variables.values}).snapshot;
  std::vector<Change> changes = diff(before, now);
  std::erase_if(changes, [](const Change& each) { return each.kind != ChangeKind::Package; });
  if (changes.empty()) return Done{};
  return Error{msg("apply.overtaken", {describe(changes, 3)})};
}

}  // namespace

Result<Operation> Operation::start(const Context& context, const Arguments& arguments) {
  auto lock = ChangeLock::take(context.folders);
  if (!lock) return lock.error();
  Operation operation(context, arguments, std::move(*lock));
  for (const Message& line : operation.recovery().told) operation.tell(line.str());
  return operation;
}

void Operation::tell(const std::string& line) const {
  const std::string shown = without_credentials(line);
  if (arguments_->json) {
    os::write_text(os::Stream::Error, printable(shown) + "\n");
  } else {
    print(shown, Style::Dim);
  }
}

StageOptions Operation::stage_options() const {
  return {.notes = context_->folders.unfinished(),
          .echo = [this](const std::string& line) { tell("> " + line); },
          .to_error_stream = arguments_->json,
          .progress = [](const Message& text) { return std::make_shared<Progress>(text.str()); }};
}

bool Operation::is_allowed(const Environment& environment) {
  if (!arguments_->json) warn_of_users(environment);
  // A script that pipes in one answer means it for the whole run.
  if (arguments_->yes || (has_agreed_ && !os::input_is_terminal())) return true;
  has_agreed_ = user_agrees(say("apply.question"));
  if (!has_agreed_) print(say("apply.declined"));
  return has_agreed_;
}

Result<Done> Operation::offer_pins(Rehearsal& rehearsal) const {
  if (!rehearsal.stage->can_pin(rehearsal.after)) {
    if (arguments_->pin) tell(say("apply.pin.nothing"));
    return Done{};
  }
  const bool may_ask = arguments_->apply && !arguments_->yes && os::input_is_terminal();
  if (arguments_->pin || (may_ask && user_agrees(say("apply.pin.question"))))
    return rehearsal.stage->pin(rehearsal.after);
  if (!may_ask) tell("      " + say("apply.pin.how"));
  return Done{};
}

Result<Done> Operation::make_change(const FixTarget& target, Offer& offer, Receipt& receipt) const {
  if (offer.rehearsal) {
    const Progress progress(say("progress.committing"));
    const auto differences = offer.rehearsal->stage->finish();
    if (!differences) return differences.error();
    receipt.after = offer.rehearsal->after;
    auto done = await_installers(target.environment());
    if (done) done = is_undisturbed(*context_, target);
    if (done) done = commit(*differences, receipt);
    offer.rehearsal.reset();
    if (!done) return done;
  }
  for (const Action& action : offer.outside) {
    if (auto done = receipt.run(action, echo_command); !done) return done;
  }
  return Done{};
}

Result<Message> Operation::carry_out(FixTarget& target, Offer& offer, const Objection& objection) {
  auto receipt = Receipt::start(context_->folders.receipts(), target.reference().snapshot, batch_);
  if (!receipt) return receipt.error();
  receipt->summaries = {offer.fix.summary};
  if (const auto marked = os::write_file(receipt->unchecked_mark(), ""); !marked) return marked.error();
  const bool edits_variables = std::ranges::any_of(offer.fix.actions, changes_variables);
  const Variables old_terminal = edits_variables ? new_terminal() : Variables();
  const auto made = make_change(target, offer, *receipt);
  const Variables terminal = edits_variables && made ? new_terminal() : Variables();
  FixTarget changed = target;
  Message objected;
  if (made) {
    if (edits_variables) changed.follow(old_terminal, terminal);
    const auto handler = os::on_interrupt([&] {
      os::write_text(os::Stream::Error, "\n" + printable(take_back_unchecked(receipt->folder).str()) + "\n");
    });
    changed.look_again(Depth::Run);
    const Snapshot& before = target.reference().snapshot;
    const Snapshot& after = changed.reference().snapshot;
    const Assessment assessment = assess(before, after, os::now());
    objected = harm_in(assessment);
    if (objected.empty()) objected = objection(before, after, assessment);
  }
  if (!made || !objected.empty()) {
    const auto restored = os::exists(receipt->file()) && !os::exists(journal_of(receipt->folder))
                              ? take_back(*receipt, [this](const std::string& line) { tell(line); })
                              : Done{};
    if (!restored) {
      os::remove_tree(receipt->unchecked_mark());
      return Error{
          msg("apply.not-restored", {made ? objected : made.error().message, restored.error().message})};
    }
    if (os::exists(journal_of(receipt->folder))) return made.error();
    if (!made) return Error{msg("apply.unchanged", {made.error().message})};
    return objected;
  }
  os::remove_tree(receipt->unchecked_mark());
  std::ignore = os::make_durable({receipt->unchecked_mark()});  // Or a power cut would take the change back.
  drop_old_receipts(context_->folders.receipts());
  if (edits_variables && followers != nullptr) {
    for (FixTarget& other : *followers) other.follow(old_terminal, terminal);
  }
  target = std::move(changed);
  batch_ = receipt->batch;
  needs_new_terminal_ = needs_new_terminal_ || edits_variables;
  return Message();
}

Result<Done> await_installers(const Environment& environment) {
  const auto is_at_work = [&](const RunningInstaller& each) {
    return !each.targets.empty() && each.may_change(environment.prefix);
  };
  const Duration end = os::monotonic() + installer_patience;
  for (bool has_told = false; !environment.is_machine(); has_told = true) {
    const std::vector<RunningInstaller> running = running_installers(os::real_world());
    const RunningInstaller* installer = first_where(running, is_at_work);
    if (installer == nullptr) break;
    const Messages words = {installer->tool, std::to_string(installer->id)};
    if (os::monotonic() > end) return Error{msg("apply.installer.busy", words)};
    if (!has_told) os::write_text(os::Stream::Error, printable(say("apply.installer.waiting", words)) + "\n");
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return Done{};
}

Result<Environment> one_environment(const Arguments& arguments) {
  const Strings named = named_or_active(arguments.environments);
  if (named.size() != 1) return Error{named.empty() ? msg("apply.which") : msg("apply.only-one")};
  return named_environment(named.front());
}

}  // namespace gpuvigil
