#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "os/loop.hpp"

namespace gpuvigil::os {

struct FileEvent {
  std::string folder;
  std::string name;  ///< Empty if it is not known, or if the folder itself went away.
  bool is_folder = false;
};

/// What matters in one folder.
struct Watch {
  Strings patterns;       ///< For `fits`.
  bool writes = false;    ///< The content of those entries matters, not only that they exist.
  bool packages = false;  ///< Installers work here.
  bool shared = false;    ///< Other machines may change it, which sends no event.

  bool wants(const FileEvent& event) const;
  bool operator==(const Watch&) const = default;
};

/// By folder or registry key. The folders exist and their paths hold no symbolic links.
using WatchPlan = std::map<std::string, Watch>;

/// Reports changes among the direct entries of a set of folders, perhaps more than were asked for.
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
  virtual bool watch(const WatchPlan& folders) = 0;
  /// Takes up again those of them that were replaced by another of the same name. False as for `watch`.
  virtual bool renew() { return true; }
};

}  // namespace gpuvigil::os
