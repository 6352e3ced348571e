// inotify is used directly because libuv's wrapper hides queue overflows and always asks for writes,
// which in a folder such as /tmp never stop.
#include "os/watcher.hpp"

#include <sys/inotify.h>
#include <sys/timerfd.h>

#include <array>
#include <cstring>
#include <limits>

#include "os/linux/descriptor.hpp"

namespace gpuvigil::os {
namespace {

class InotifyWatcher final : public FolderWatcher {
 public:
  InotifyWatcher(Loop& loop, Callbacks callbacks) : callbacks_(std::move(callbacks)) {
    if (inotify_) events_ = when_readable(loop, inotify_.get(), [this] { read_events(); });
    if (clock_) jumps_ = when_readable(loop, clock_.get(), [this] { clock_jumped(); });
    await_clock_jump();
  }

  bool watch(const WatchPlan& folders) override {
    if (!inotify_) return false;
    bool complete = true;
    std::map<int, Strings> next;
    // Adding a folder again is how one that was recreated under its old name gets watched.
    for (const auto& [folder, wanted] : folders) {
      const std::uint32_t mask = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF |
                                 IN_ONLYDIR | (wanted.writes ? IN_MODIFY | IN_ATTRIB : 0);
      const int id = inotify_add_watch(inotify_.get(), folder.c_str(), mask);
      if (id >= 0) next[id].push_back(folder);
      if (id < 0 && (errno == ENOSPC || errno == ENOMEM)) complete = false;
    }
    for (const auto& [id, unused] : folders_) {
      if (!next.contains(id)) inotify_rm_watch(inotify_.get(), id);
    }
    folders_ = std::move(next);
    return complete;
  }

 private:
  void read_events() {
    std::array<char, 16384> buffer{};
    const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
    for (ssize_t at = 0; at < size;) {
      inotify_event event{};
      std::memcpy(&event, buffer.data() + at, sizeof event);
      const char* name = event.len > 0 ? buffer.data() + at + sizeof event : "";
      at += static_cast<ssize_t>(sizeof event + event.len);

      if ((event.mask & IN_Q_OVERFLOW) != 0) callbacks_.lost_events();
      const auto watched = folders_.find(event.wd);
      const bool own_attributes = event.len == 0 && (event.mask & IN_ATTRIB) != 0;
      if (watched == folders_.end() || own_attributes) continue;
      for (const std::string& folder : Strings(watched->second)) {
        callbacks_.changed({folder, name, (event.mask & IN_ISDIR) != 0});
      }
    }
  }

  /// The kernel cancels such a timer when the clock is set and when the machine resumes.
  void await_clock_jump() {
    itimerspec never{};
    never.it_value.tv_sec = std::numeric_limits<time_t>::max();
    timerfd_settime(clock_.get(), TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, nullptr);
  }

  void clock_jumped() {
    std::uint64_t count = 0;
    [[maybe_unused]] const ssize_t ignored = read(clock_.get(), &count, sizeof count);
    await_clock_jump();
    callbacks_.lost_events();
  }

  Callbacks callbacks_;
  Descriptor inotify_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  Descriptor clock_{timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC)};
  std::unique_ptr<Subscription> events_;
  std::unique_ptr<Subscription> jumps_;
  std::map<int, Strings> folders_;
};

}  // namespace

std::unique_ptr<FolderWatcher> FolderWatcher::create(Loop& loop, Callbacks callbacks) {
  return std::make_unique<InotifyWatcher>(loop, std::move(callbacks));
}

}  // namespace gpuvigil::os
