#include "change/recovery.hpp"

#include <thread>

#include "change/commit.hpp"
#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "stage/stand_in.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

constexpr Duration lock_patience = 3s;

/// It names the environment, and exists while a process has its lock or was killed with it.
std::string holder_note(const std::string& notes) { return paths::join(notes, "holder"); }

/// What the watching process has done, until the next command has told of it.
std::string untold_note(const std::string& notes) { return paths::join(notes, "untold"); }

Recovery with_untold(Recovery recovery, const std::string& notes) {
  append(recovery.told, parse_object(os::real_disk().text(untold_note(notes))).value("told", Messages()));
  os::remove_tree(untold_note(notes));
  return recovery;
}

Recovery recover(const Folders& folders, const std::string& environment) {
  Recovery recovery;
  for (const std::string& folder : os::real_disk().glob(folders.receipts(), "*/")) {
    if (owner_of_receipt(os::real_files(), folder).value_or("") == environment)
      recover_receipt(os::real_files(), folder, recovery);
  }
  remove_abandoned_stand_ins(folders.unfinished(environment));
  if (recovery.is_whole) os::remove_tree(holder_note(folders.unfinished(environment)));
  return recovery;
}

/// Null if another process keeps it for that long.
Result<std::unique_ptr<os::FileLock>> await_lock(const std::string& notes, Duration patience) {
  for (const Duration end = os::monotonic() + patience;; std::this_thread::sleep_for(50ms)) {
    auto lock = os::try_lock(paths::join(notes, "lock"));
    if (!lock || *lock != nullptr || os::monotonic() >= end) return lock;
  }
}

Recovery recover_each(const Folders& folders, const Strings& places, Duration patience) {
  Recovery all;
  for (const std::string& notes : places) {
    if (!os::exists(holder_note(notes)) && !os::exists(untold_note(notes))) continue;
    const auto lock = await_lock(notes, patience);
    if (!lock || *lock == nullptr) continue;
    Recovery one;
    if (os::exists(holder_note(notes))) one = recover(folders, os::real_disk().text(holder_note(notes)));
    all.is_whole = all.is_whole && one.is_whole;
    append(all.told, with_untold(one, notes).told);
  }
  return all;
}

}  // namespace

ChangeLock::ChangeLock(std::unique_ptr<os::FileLock> lock, Folders folders, std::string environment)
    : lock_(std::move(lock)),
      folders_(std::move(folders)),
      environment_(std::move(environment)),
      recovery_(with_untold(recover(folders_, environment_), folders_.unfinished(environment_))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): that would be like a kill, after which all is cleared up.
ChangeLock::~ChangeLock() { recover(folders_, environment_); }

Result<std::unique_ptr<ChangeLock>> ChangeLock::take(const Folders& folders, const std::string& environment) {
  const std::string notes = folders.unfinished(environment);
  for (const std::string& folder : {folders.state, notes}) {
    if (const auto made = os::make_private_folder(folder); !made) return made.error();
  }
  auto lock = await_lock(notes, lock_patience);
  if (!lock) return lock.error();
  if (*lock == nullptr) return Error{msg("apply.busy")};
  auto held = std::make_unique<ChangeLock>(std::move(*lock), folders, environment);
  if (!held->recovery_.is_whole) return Error{held->recovery_.told.front()};
  if (const auto noted = os::write_file(holder_note(notes), environment); !noted) return noted.error();
  // Without it, the next command does the same.
  std::ignore = os::start_detached(
      {os::program_for_users(), "internal", "recover", std::to_string(os::own_id()), environment});
  return held;
}

Recovery recover_if_needed(const Folders& folders) {
  return recover_each(folders, os::real_disk().glob(folders.state, "unfinished*/"), {});
}

Recovery recover_before_undo(const Folders& folders, const std::optional<std::string>& environment) {
  return recover_each(folders,
                      environment ? Strings{folders.unfinished(*environment), folders.unfinished("")}
                                  : os::real_disk().glob(folders.state, "unfinished*/"),
                      lock_patience);
}

void remove_change_locks(const Folders& folders) {
  recover_if_needed(folders);
  for (const std::string& notes : os::real_disk().glob(folders.state, "unfinished*/")) {
    if (os::real_disk().glob(notes, "*") == Strings{paths::join(notes, "lock")}) os::remove_tree(notes);
  }
}

void recover_after(int process_id, const Folders& folders, const std::string& environment) {
  const std::string notes = folders.unfinished(environment);
  os::leave_current_folder();
  while (os::exists(holder_note(notes)) && os::process(process_id)) std::this_thread::sleep_for(200ms);
  // An installer that got the same signal is still clearing up on the stage.
  if (!os::exists(holder_note(notes))) return;
  std::this_thread::sleep_for(1s);
  const auto lock = await_lock(notes, {});
  const Recovery recovery = lock && *lock != nullptr ? recover(folders, environment) : Recovery();
  if (!recovery.told.empty())
    std::ignore = os::write_file(untold_note(notes), dump_stored({{"told", recovery.told}}));
}

}  // namespace gpuvigil
