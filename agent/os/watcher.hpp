#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "os/loop.hpp"

namespace gpuvigil::os {

/// How much is reported about a folder's entries.
enum class Attention {
  Entries,  ///< They appear, vanish or are renamed.
  Writes,   ///< Also: a file's content changes.
};

struct FileEvent {
  std::string folder;
  std::string name;  ///< Empty if the folder itself went away.
  bool is_folder = false;
};

/// Reports changes among the direct entries of a set of folders.
class FolderWatcher {
 public:
  struct Callbacks {
    std::function<void(const FileEvent&)> changed;
    /// Events may have been missed: the queue overflowed, or the machine was asleep.
    Task lost_events;
  };

  static std::unique_ptr<FolderWatcher> create(Loop& loop, Callbacks callbacks);
  virtual ~FolderWatcher() = default;

  /// Watches exactly these folders from now on. False if a limit of the system left some out.
  virtual bool watch(const std::map<std::string, Attention>& folders) = 0;
};

}  // namespace gpuvigil::os
