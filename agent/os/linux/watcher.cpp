// inotify is used directly because libuv's wrapper hides queue overflows and always asks for writes,
// which in a folder such as /tmp never stop.
#include "os/watcher.hpp"

#include <sys/inotify.h>
#include <sys/timerfd.h>

#include <array>
#include <cstring>
#include <limits>
#include <set>

#include "base/paths.hpp"
#include "os/hangs.hpp"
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
    masks_.clear();
    for (const auto& [folder, wanted] : folders) {
      masks_[folder] = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR |
                       IN_ATTRIB | (wanted.writes ? IN_MODIFY : 0);
      stale_.insert(folder);
    }
    for (const auto& each : folders_) stale_.insert(each.second.begin(), each.second.end());
    complete_ = true;
    return renew();
  }

  bool renew() override {
    if (!inotify_ || stale_.empty()) return inotify_ && complete_;
    for (auto& each : folders_)
      std::erase_if(each.second, [this](const std::string& folder) { return stale_.contains(folder); });
    despite_hangs([this] {
      for (; !stale_.empty(); stale_.erase(stale_.begin())) add(*stale_.begin());
    });
    std::erase_if(folders_, [this](const auto& each) {
      if (each.second.empty()) inotify_rm_watch(inotify_.get(), each.first);
      return each.second.empty();
    });
    return complete_;
  }

 private:
  void add(const std::string& folder) {
    if (!masks_.contains(folder)) return;
    int id = -ENOENT;
    may_hang(folder, [&id, folder, inotify = inotify_.get(), mask = masks_.at(folder)] {
      id = inotify_add_watch(inotify, folder.c_str(), mask);
      if (id < 0) id = -errno;
    });
    if (id >= 0) folders_[id].push_back(folder);
    if (id == -ENOSPC || id == -ENOMEM) complete_ = false;
  }

  /// A watch follows its folder and not the name, so all that lie at or below `path` are in doubt.
  void note_replaced(const std::string& path) {
    for (auto each = masks_.lower_bound(path); each != masks_.end() && each->first.starts_with(path); ++each)
      stale_.insert(each->first);
  }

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
        if ((event.mask & IN_ISDIR) != 0) note_replaced(paths::join(folder, name));
        callbacks_.changed({folder, name, (event.mask & IN_ISDIR) != 0});
      }
    }
  }

  /// The kernel cancels such a timer when the clock is set and when the machine resumes.
  void await_clock_jump() {
    itimerspec never{};
    never.it_value.tv_sec = std::numeric_limits<time_t>::max();
    constexpr int cancel_on_set = 1 << 1;  // TFD_TIMER_CANCEL_ON_SET, which glibc 2.17 does not name.
    timerfd_settime(clock_.get(), TFD_TIMER_ABSTIME | cancel_on_set, &never, nullptr);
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
  std::map<std::string, std::uint32_t> masks_;  ///< Of the folders that are wanted.
  std::set<std::string> stale_;
  bool complete_ = true;
};

}  // namespace

std::unique_ptr<FolderWatcher> FolderWatcher::create(Loop& loop, Callbacks callbacks) {
  return std::make_unique<InotifyWatcher>(loop, std::move(callbacks));
}

}  // namespace gpuvigil::os
