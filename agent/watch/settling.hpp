#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "os/watcher.hpp"
#include "watch/installers.hpp"

namespace gpuvigil {

enum class Area { Packages, Other };

/// Decides when a change is complete, so that no half-installed state is ever judged.
///
/// Quiet alone cannot tell: pip is silent for six seconds in the middle of TensorFlow. So it waits
/// for the installers that can be seen to exit, and relies on a long quiet only when there are none.
/// Times are monotonic.
class Settling {
 public:
  /// With no event yet: over at once, unless an installer is at work in `folder` (which may be empty).
  Settling(const std::string& folder, Duration now);

  void note(const os::FileEvent& event, Area area, Duration now);

  /// Zero if the change is complete; otherwise how soon to ask again.
  Duration remaining(os::Disk& disk, const std::vector<RunningInstaller>& installers, Duration now);
  /// The installer that the last answer was waiting for, if any.
  const std::optional<RunningInstaller>& awaited() const { return awaited_; }

 private:
  bool written_by_quick_installer(os::Disk& disk) const;

  Strings folders_;
  Strings records_;  ///< The dist-info folders among the events.
  Duration quiet_needed_{};
  Duration last_event_;
  Duration last_busy_{};
  std::optional<RunningInstaller> awaited_;
  bool saw_installer_ = false;
};

}  // namespace gpuvigil
