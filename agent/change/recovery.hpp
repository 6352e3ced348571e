#pragma once

#include <memory>
#include <optional>

#include "change/commit.hpp"
#include "messages/result.hpp"
#include "os/files.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

/// The right to stage and to change one environment, which one process has at a time.
class ChangeLock {
 public:
  /// Waits a moment for another holder, and then clears up after one that was killed. It also starts a
  /// process that does the same at once if this one is killed.
  static Result<std::unique_ptr<ChangeLock>> take(const Folders& folders, const std::string& environment);
  ChangeLock(std::unique_ptr<os::FileLock> lock, Folders folders, std::string environment);
  ~ChangeLock();
  ChangeLock(const ChangeLock&) = delete;
  ChangeLock& operator=(const ChangeLock&) = delete;

  const Recovery& recovery() const { return recovery_; }

 private:
  std::unique_ptr<os::FileLock> lock_;
  Folders folders_;
  std::string environment_;
  Recovery recovery_;
};

/// Clears up after each process that was killed, unless another is at work there. With nothing to do, it
/// costs one look at a folder.
Recovery recover_if_needed(const Folders& folders);
/// The same for one environment and the machine, or for all, with some patience for a process that is at
/// work.
Recovery recover_before_undo(const Folders& folders, const std::optional<std::string>& environment);
/// Removes the locks that nobody holds.
void remove_change_locks(const Folders& folders);
/// `gpuvigil internal recover`: does so in that environment, once that process has ended.
void recover_after(int process_id, const Folders& folders, const std::string& environment);

}  // namespace gpuvigil
