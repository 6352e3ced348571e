#pragma once

#include <optional>
#include <vector>

#include "history/database.hpp"
#include "os/files.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

/// The folders that the agent works in, with their locks and its history.
///
/// An agent that started at login and gave up would leave its user unguarded, and unaware of it. So if the
/// history cannot be written where it belongs, or is of a newer version, it is left alone and the agent works
/// on a copy in a spare folder. Its next usual start records what has changed meanwhile.
class Storage {
 public:
  /// Null if another agent is running.
  static Result<std::unique_ptr<Storage>> claim();
  /// Migrates what an earlier release has stored, as the next agent would, unless one is running.
  static void upgrade();
  Storage() = default;
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  const Folders& folders() const { return folders_; }
  Database& database() { return database_.value(); }
  /// Why the spare folder is in use; empty if it is not.
  const Message& trouble() const { return trouble_; }

 private:
  /// False if another agent was quicker.
  Result<bool> enter(const std::string& history_to_copy);

  Folders folders_ = Folders::usual();
  std::vector<std::unique_ptr<os::FileLock>> locks_;
  std::optional<Database> database_;
  Message trouble_;
};

}  // namespace gpuvigil
