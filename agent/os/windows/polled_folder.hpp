#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "os/watcher.hpp"

namespace gpuvigil::os {

/// Finds the changes in one folder by looking again, and keeps nothing open in between.
class PolledFolder {
 public:
  PolledFolder(std::string path, Watch watch);

  std::vector<FileEvent> poll();
  /// How many calls to the system a poll takes when nothing has changed.
  size_t cost() const;
  const Watch& watch() const { return watch_; }
  /// Whether the folder's time is no earlier than that FILETIME.
  bool changed_since(std::uint64_t time) const { return stamp_.modified >= time; }

 private:
  struct Stamp {
    std::uint64_t modified = 0;
    std::uint64_t size = 0;
    bool operator==(const Stamp&) const = default;
  };
  struct Entry {
    bool is_folder = false;
    bool written_to = false;  ///< Its content is watched too, through its own stamp.
    Stamp stamp;
    bool operator==(const Entry&) const = default;
  };

  static Stamp stamp_at(const std::string& path);
  std::map<std::string, Entry> list() const;

  std::string path_;
  Watch watch_;
  Stamp stamp_;
  std::map<std::string, Entry> entries_;
};

}  // namespace gpuvigil::os
