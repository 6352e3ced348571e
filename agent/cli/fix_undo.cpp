#include "cli/fix_undo.hpp"

#include "cli/change_output.hpp"
#include "cli/changing.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "fix/commit.hpp"
#include "fix/restore.hpp"
#include "inventory/permissions.hpp"
#include "inventory/terminal.hpp"
#include "model/paths.hpp"
#include "model/range_words.hpp"
#include "model/release.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

Snapshot read_again(const Receipt& receipt, const Context& context) {
  return Examiner(context, false)
      .examine(receipt.before.environment, Depth::Read, inherited_variables())
      .snapshot;
}

/// The fix's own changes of packages, as an undo would make them. Release 0.1.0 did not know them if it was
/// interrupted, and then nothing new is taken for its doing.
std::vector<Change> changes_back(const Receipt& receipt, const Snapshot& now) {
  if (!receipt.after && receipt.keeps_files) return {};
  std::vector<Change> changes = package_changes(receipt.after.value_or(now), receipt.before);
  if (!receipt.after) std::erase_if(changes, [](const Change& each) { return each.after.empty(); });
  return changes;
}

/// What has been installed since, and needs a package as the fix left it.
Message later_dependant(const Receipt& receipt, const Snapshot& now) {
  const std::vector<Change> later =
      receipt.after ? package_changes(*receipt.after, now) : std::vector<Change>();
  for (const Change& change : changes_back(receipt, now)) {
    const Bound* bound = first_where(now.bounds, [&](const Bound& each) {
      return each.dependency == change.name &&
             std::ranges::find(later, each.package, &Change::name) != later.end() &&
             (change.after.empty() || !satisfies(change.after, each.range));
    });
    if (bound != nullptr)
      return msg("apply.undo.needed", {bound->package, in_words(bound->dependency, bound->range)});
  }
  return {};
}

Message objection_to(const Receipt& receipt, const Snapshot& now) {
  if (!receipt.keeps_files || !now.exists) return {};
  for (const Change& change : receipt.after ? package_changes(*receipt.after, now) : std::vector<Change>()) {
    const std::vector<Change> own = changes_back(receipt, now);
    if (std::ranges::find(own, change.name, &Change::name) != own.end())
      return msg("apply.undo.later", {change.name});
  }
  const Strings later = later_changes(receipt);
  return later.empty() ? later_dependant(receipt, now) : msg("apply.undo.later", {listed(later, 3)});
}

void preview(const Receipt& receipt, const Snapshot& now) {
  print(say("apply.undo.heading", {display_name(receipt.before.environment.path),
                                   os::local_time(receipt.at, "%Y-%m-%d %H:%M"), listed(receipt.summaries)}),
        Style::Bold);
  print_changes(changes_back(receipt, now));
  Strings files;
  for (const Replacement& each : receipt.replaced) {
    if (!each.appended.empty() || !paths::is_within(each.path, receipt.before.environment.prefix))
      files.push_back(each.path);
  }
  for (const Trace& trace : receipt.traces)
    add_once(files, trace.inverse.empty() ? trace.path : shell_line(trace.inverse));
  if (!files.empty()) print("        " + listed(files, 8).str());
}

/// For a receipt of release 0.1.0. The packages go back through a stage, and a second receipt that is
/// dropped.
Result<Done> install_again(const Receipt& receipt, const Snapshot& now, const Context& context,
                           const Operation& operation) {
  const std::vector<Change> since =
      receipt.after ? package_changes(*receipt.after, now) : std::vector<Change>();
  Strings names;
  for (const Change& change : changes_back(receipt, now)) {
    if (std::ranges::find(since, change.name, &Change::name) == since.end()) {
      names.push_back(change.name);
    } else {
      print(say("apply.undo.kept", {change.name}), Style::Yellow);
    }
  }
  if (names.empty()) return Done{};
  auto stage = Stage::make(now, operation.stage_options());
  if (!stage) return stage.error();
  if (auto done = (*stage)->run(restoring_actions(receipt.before, now, names)); !done) return done;
  const auto differences = (*stage)->finish();
  if (!differences) return differences.error();
  auto passing = Receipt::start(context.folders.receipts(), now, "");
  if (!passing) return passing.error();
  auto done = commit(*differences, *passing);
  if (done) discard_receipt(passing->folder);
  return done;
}

Result<Done> undo(Receipt& receipt, const Context& context, const Operation& operation) {
  if (auto waited = await_installers(receipt.before.environment); !waited) return waited;
  const Snapshot now = read_again(receipt, context);
  if (now.exists && !now.is_readable()) return cannot_read(now);
  if (const Message objection = objection_to(receipt, now); !objection.empty()) return Error{objection};
  if (!now.exists && (!receipt.replaced.empty() || !changes_back(receipt, now).empty()))
    return Error{msg("apply.undo.absent", {receipt.before.environment.path})};
  if (auto done = receipt.keeps_files ? Done{} : install_again(receipt, now, context, operation); !done)
    return done;
  return take_back(receipt, [](const std::string& line) { print(line); });
}

}  // namespace

Exit undo_last_fix(const Arguments& arguments, const Context& context) {
  const Strings named = named_or_active(arguments.environments);
  if (named.size() > 1) return Error{"fix --undo takes one --env"};
  auto operation = Operation::start(context, arguments);
  if (!operation) return operation.error();
  // What was interrupted is what the user means, and not the change before it.
  if (!operation->recovery().told.empty()) return 0;
  auto receipts = Receipt::latest(context.folders.receipts(),
                                  named.empty() ? std::nullopt : std::optional(environment_key(named[0])));
  if (!receipts) return receipts.error();
  if (receipts->empty())
    return Error{named.empty() ? msg("apply.undo.none") : msg("apply.undo.none-here", {named[0]})};

  for (const Receipt& receipt : *receipts) preview(receipt, read_again(receipt, context));
  for (const Receipt& receipt : *receipts) warn_of_users(receipt.before.environment);
  if (!arguments.yes && !user_agrees(say("apply.undo.question"))) {
    print(say("apply.declined"));
    return 1;
  }
  for (Receipt& receipt : *receipts) {
    if (const auto done = undo(receipt, context, *operation); !done) {
      print(say("apply.undo.stopped", {done.error().message}), Style::Red);
      return 1;
    }
  }
  print(say("apply.undo.done"), Style::Green);
  return 0;
}

}  // namespace gpuvigil
