#pragma once

#include <memory>

#include "model/result.hpp"
#include "os/files.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

/// What became of a commit or an undo that was interrupted.
struct Recovery {
  Messages told;         ///< Empty if none was.
  bool is_whole = true;  ///< Otherwise files are still in the middle of one.
};

/// The right to stage and to commit, which one process has at a time.
class ChangeLock {
 public:
  /// Waits a moment for another holder, and then clears up after one that was killed. It also starts a
  /// process that does the same at once if this one is killed.
  static Result<std::unique_ptr<ChangeLock>> take(const Folders& folders);
  ChangeLock(std::unique_ptr<os::FileLock> lock, Folders folders);
  ~ChangeLock();
  ChangeLock(const ChangeLock&) = delete;
  ChangeLock& operator=(const ChangeLock&) = delete;

  const Recovery& recovery() const { return recovery_; }

 private:
  std::unique_ptr<os::FileLock> lock_;
  Folders folders_;
  Recovery recovery_;
};

/// Clears up after a process that was killed, unless another is at work. With nothing to do, it costs one
/// look at a folder.
Recovery recover_if_needed(const Folders& folders);
/// Takes back a change whose check was cut short, and says what became of it.
Message take_back_unchecked(const std::string& receipt_folder);
/// `gpuvigil internal recover`: does so once that process has ended.
void recover_after(int process_id, const Folders& folders);

}  // namespace gpuvigil
