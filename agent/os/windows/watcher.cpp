// Folders are polled, because the handle that a notification needs would keep the user from renaming
// or recreating any folder above it. The registry has no such drawback, and is asked to notify.
//
// Package folders are looked at every second. The others take turns, within a budget. One that has
// just changed is looked at much more often: the last event of an install must not arrive after the
// installer has gone, or it would be taken for the start of another.
#include "os/watcher.hpp"

#include <future>
#include <mutex>
#include <thread>

#include "os/disk.hpp"
#include "os/system.hpp"
#include "os/windows/polled_folder.hpp"
#include "os/windows/registry.hpp"

namespace gpuvigil::os {
namespace {

constexpr Duration poll_round(1000);
constexpr Duration busy_round(50);
constexpr Duration stays_busy(15'000);
constexpr Duration overslept(30'000);
constexpr std::ptrdiff_t calls_per_round = 96;  // For each of the two kinds of folder that take turns.

/// What the loop's thread and the polling one share. The latter may outlive the watcher, if a read hangs.
struct Mailbox {
  std::mutex mutex;
  Loop* loop = nullptr;  ///< Null once the watcher is gone.
  FolderWatcher::Callbacks callbacks;
  std::optional<WatchPlan> plan;
  OwnedHandle wake{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
};

class WatchedKey {
 public:
  explicit WatchedKey(std::string key) : key_(std::move(key)) { arm(); }

  HANDLE signal() const { return signal_.get(); }

  /// For a key that does not exist yet, the nearest one above it is watched.
  void arm() {
    OwnedKey opened;
    for (std::string key = key_; !opened && contains(key, "\\"); key.resize(key.rfind('\\')))
      opened = open_key(key);
    opened_ = std::move(opened);
    ResetEvent(signal());  // Closing the old key signals it.
    RegNotifyChangeKeyValue(opened_.get(), FALSE, REG_NOTIFY_CHANGE_NAME | REG_NOTIFY_CHANGE_LAST_SET,
                            signal(), TRUE);
  }

 private:
  std::string key_;
  OwnedHandle signal_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  OwnedKey opened_;
};

class Poller {
 public:
  explicit Poller(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}

  void run() {
    Duration last_round = monotonic();
    while (take_plan()) {
      const Duration now = monotonic();
      std::erase_if(busy_until_, [&](const auto& each) { return each.second < now; });
      for (const auto& each : std::map(busy_until_)) poll(each.first);
      if (now - last_round >= poll_round) {
        if (now - last_round > overslept) deliver({});
        last_round = now;
        poll_in_turn();
      }
      for (auto& [name, key] : keys_) {
        if (WaitForSingleObject(key.signal(), 0) != WAIT_OBJECT_0) continue;
        key.arm();
        deliver({{name}});
      }
      wait(busy_until_.empty() ? last_round + poll_round - monotonic() : busy_round);
    }
  }

 private:
  /// False once the watcher is gone.
  bool take_plan() {
    std::optional<WatchPlan> plan;
    {
      const std::lock_guard lock(mailbox_->mutex);
      if (mailbox_->loop == nullptr) return false;
      plan.swap(mailbox_->plan);
    }
    if (plan) follow(*plan);
    return true;
  }

  void follow(const WatchPlan& plan) {
    FILETIME clock{};
    GetSystemTimeAsFileTime(&clock);
    const std::uint64_t asked_at = (std::uint64_t{clock.dwHighDateTime} << 32) | clock.dwLowDateTime;
    std::erase_if(keys_, [&](const auto& each) { return !plan.contains(each.first); });
    std::erase_if(folders_, [&](const auto& each) { return !plan.contains(each.first); });
    bool may_have_missed = false;
    for (const auto& [path, watch] : plan) {
      if (is_registry_key(path)) {
        keys_.try_emplace(path, path);
      } else if (!folders_.contains(path) || folders_.at(path).watch() != watch) {
        poll(path);
        const PolledFolder& added = folders_.insert_or_assign(path, PolledFolder(path, watch)).first->second;
        may_have_missed = may_have_missed || added.changed_since(asked_at);
      }
    }
    if (may_have_missed) deliver({});
  }

  void poll(const std::string& path) {
    const auto folder = folders_.find(path);
    std::vector<FileEvent> events =
        folder == folders_.end() ? std::vector<FileEvent>() : folder->second.poll();
    if (events.empty()) return;
    if (folder->second.watch().writes) busy_until_[path] = monotonic() + stays_busy;
    deliver(std::move(events));
  }

  void poll_in_turn() {
    for (const auto& [path, folder] : folders_) {
      if (folder.watch().packages) poll(path);
    }
    for (const bool writes : {true, false}) {
      std::string& last = last_polled_[writes];
      auto next = folders_.upper_bound(last);
      std::ptrdiff_t budget = calls_per_round;
      for (size_t seen = 0; seen < folders_.size() && budget > 0; ++seen, ++next) {
        if (next == folders_.end()) next = folders_.begin();
        if (next->second.watch().packages || next->second.watch().writes != writes) continue;
        budget -= static_cast<std::ptrdiff_t>(next->second.cost());
        poll(last = next->first);
      }
    }
  }

  /// No events at all stands for "some may have been missed".
  void deliver(std::vector<FileEvent> events) {
    const std::lock_guard lock(mailbox_->mutex);
    if (mailbox_->loop == nullptr) return;
    mailbox_->loop->post([mailbox = mailbox_, events = std::move(events)] {
      if (mailbox->loop == nullptr) return;
      if (events.empty()) mailbox->callbacks.lost_events();
      for (const FileEvent& event : events) mailbox->callbacks.changed(event);
    });
  }

  /// Keys past the most that can be waited for are noticed at the next round.
  void wait(Duration most) {
    std::vector<HANDLE> signals = {mailbox_->wake.get()};
    for (const auto& each : keys_) signals.push_back(each.second.signal());
    WaitForMultipleObjects(std::min<DWORD>(static_cast<DWORD>(signals.size()), MAXIMUM_WAIT_OBJECTS),
                           signals.data(), FALSE, static_cast<DWORD>(std::max(most, Duration(1)).count()));
  }

  std::shared_ptr<Mailbox> mailbox_;
  std::map<std::string, PolledFolder> folders_;
  std::map<std::string, WatchedKey> keys_;
  std::map<std::string, Duration> busy_until_;
  std::map<bool, std::string> last_polled_;
};

class PollingWatcher final : public FolderWatcher {
 public:
  PollingWatcher(Loop& loop, Callbacks callbacks) {
    mailbox_->loop = &loop;
    mailbox_->callbacks = std::move(callbacks);
    std::packaged_task<void()> poll([mailbox = mailbox_] { Poller(mailbox).run(); });
    ended_ = poll.get_future();
    std::thread(std::move(poll)).detach();
  }
  ~PollingWatcher() override {
    std::unique_lock lock(mailbox_->mutex);
    mailbox_->loop = nullptr;
    lock.unlock();
    SetEvent(mailbox_->wake.get());
    ended_.wait_for(poll_round);
  }
  PollingWatcher(const PollingWatcher&) = delete;
  PollingWatcher& operator=(const PollingWatcher&) = delete;

  bool watch(const WatchPlan& folders) override {
    const std::lock_guard lock(mailbox_->mutex);
    mailbox_->plan = folders;
    SetEvent(mailbox_->wake.get());
    return true;
  }

 private:
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::future<void> ended_;
};

}  // namespace

std::unique_ptr<FolderWatcher> FolderWatcher::create(Loop& loop, Callbacks callbacks) {
  return std::make_unique<PollingWatcher>(loop, std::move(callbacks));
}

}  // namespace gpuvigil::os
