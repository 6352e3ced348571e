#include "cli/fix_undo.hpp"

#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "fix/receipt.hpp"
#include "fix/restore.hpp"
#include "fix/users.hpp"
#include "inventory/permissions.hpp"
#include "inventory/terminal.hpp"

namespace gpuvigil {
namespace {

Result<Done> restore_packages(const Receipt& receipt, const Context& context) {
  const auto look = [&] {
    return Examiner(context, false)
        .examine(receipt.before.environment, Depth::Read, inherited_variables())
        .snapshot;
  };
  const Snapshot now = look();
  if (!now.exists) return Done{};
  if (!now.is_readable()) return cannot_read(now);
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
  for (const Action& action : restoring_actions(changes, receipt.before, now)) {
    if (auto done = execute(action, now, echo_command); !done) return done;
  }
  if (changes.empty()) return Done{};
  // An installer's exit status does not say that it did what it was asked.
  for (const Change& left : package_changes(receipt.before, look())) {
    if (std::ranges::find(changes, left.name, &Change::name) != changes.end())
      return Error{say("apply.undo.differs", {describe(left)})};
  }
  return Done{};
}

Result<Done> take_back(Receipt& receipt, const Context& context) {
  print(say("apply.undo.heading", {display_name(receipt.before.environment.path),
                                   os::local_time(receipt.at, "%Y-%m-%d %H:%M"), listed(receipt.summaries)}),
        Style::Bold);
  warn_of_users(receipt.before.environment);
  while (!receipt.traces.empty()) {
    const auto told = receipt.take_back_last();
    if (!told) return told.error();
    if (!told->empty()) print("  " + *told);
  }
  auto done = restore_packages(receipt, context);
  if (done) os::remove_tree(receipt.folder);
  return done;
}

}  // namespace

Result<std::unique_ptr<os::FileLock>> lock_fixes(const Folders& folders) {
  if (const auto made = os::make_private_folder(folders.state); !made) return made.error();
  auto lock = os::try_lock(folders.fix_lock_file());
  if (lock && *lock == nullptr) return Error{"another `gpuvigil fix` is at work"};
  return lock;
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

Exit undo_last_fix(const Arguments& arguments, const Context& context) {
  if (arguments.environments.size() > 1) return Error{"fix --undo takes one --env"};
  const auto lock = lock_fixes(context.folders);
  if (!lock) return lock.error();
  auto receipts = Receipt::latest(context.folders.receipts(),
                                  arguments.environments.empty()
                                      ? std::nullopt
                                      : std::optional(environment_key(arguments.environments[0])));
  if (!receipts) return receipts.error();
  if (receipts->empty()) return Error{"there is no applied fix to undo"};
  for (Receipt& receipt : *receipts) {
    if (const auto done = take_back(receipt, context); !done) {
      print(say("apply.undo.stopped", {done.error().message}), Style::Red);
      return 1;
    }
  }
  print(say("apply.undo.done"), Style::Green);
  return 0;
}

}  // namespace gpuvigil
