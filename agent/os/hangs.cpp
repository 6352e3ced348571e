#include "os/hangs.hpp"

#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "base/paths.hpp"
#include "os/disk.hpp"

namespace gpuvigil::os {
namespace {

constexpr Duration usual_patience = std::chrono::seconds(2);

/// No std::exception, so that nothing in the work catches it.
struct Unwind {};

/// The paths of the calls that are still out on abandoned threads.
struct StuckCalls {
  std::mutex mutex;  ///< Also guards every `Attempt`.
  std::multiset<std::string> paths;
};

enum class OnHang { Stop, Absent };

/// One run of the work, shared by its thread and the one that waits for it.
struct Attempt {
  OnHang on_hang = OnHang::Stop;
  Strings avoided;   ///< The folders that hang.
  Strings met;       ///< Those of them that the work asked about.
  std::string path;  ///< Of the call that is out, if one is.
  int looks = 0;     ///< How often it was seen to be out. Unlike a clock, this stands still with the process.
  bool abandoned = false;
  std::shared_ptr<StuckCalls> stuck;
};

thread_local Attempt* current_attempt = nullptr;

/// Every attempt shares in it, since an abandoned thread may outlive the program's statics.
std::shared_ptr<StuckCalls> stuck_calls() {
  static const auto calls = std::make_shared<StuckCalls>();
  return calls;
}

template <class Call>
auto guarded(const std::string& path, Call call) {
  decltype(call()) answer{};
  may_hang(path, [&answer, &call] { answer = call(); });
  return answer;
}

class GuardedFile final : public File {
 public:
  GuardedFile(std::string path, std::unique_ptr<File> file)
      : path_(std::move(path)), file_(std::move(file)) {}

  std::uint64_t size() const override { return file_->size(); }
  std::string read(std::uint64_t offset, size_t count) override {
    return guarded(path_, [&] { return file_->read(offset, count); });
  }

 private:
  std::string path_;
  std::unique_ptr<File> file_;
};

/// The arguments are copied because they may be the caller's, who does not wait for ever.
class GuardedDisk final : public Disk {
 public:
  FileInfo stat(const std::string& path) override {
    return guarded(path, [path] { return system_disk().stat(path); });
  }
  Strings glob(const std::string& folder, const std::string& pattern) override {
    return guarded(folder, [folder, pattern] { return system_disk().glob(folder, pattern); });
  }
  std::string real_path(const std::string& path) override {
    return guarded(path, [path] { return system_disk().real_path(path); });
  }
  std::unique_ptr<File> open(const std::string& path) override {
    auto file = guarded(path, [path] { return system_disk().open(path); });
    return file ? std::make_unique<GuardedFile>(path, std::move(file)) : nullptr;
  }
  bool is_denied(const std::string& path) override {
    return guarded(path, [path] { return system_disk().is_denied(path); });
  }
  RegistryKey registry(const std::string& key) override { return system_disk().registry(key); }
};

/// Gives the path of the call that hung, if one did. Rethrows what the work throws.
std::optional<std::string> run_attempt(const std::shared_ptr<Attempt>& attempt, Duration patience,
                                       const std::function<void()>& work) {
  attempt->stuck = stuck_calls();
  std::unique_lock lock(attempt->stuck->mutex);
  for (const std::string& path : attempt->stuck->paths) add_once(attempt->avoided, path);
  std::packaged_task<void()> task([attempt, work] {
    current_attempt = attempt.get();
    try {
      work();
    } catch (const Unwind&) {
      return;
    }
  });
  std::future<void> ended = task.get_future();
  std::thread thread(std::move(task));
  constexpr int most_looks = 8;
  while (attempt->path.empty() || attempt->looks++ < most_looks) {
    lock.unlock();
    if (ended.wait_for(patience / most_looks) == std::future_status::ready) {
      thread.join();
      ended.get();
      return std::nullopt;
    }
    lock.lock();
  }
  attempt->abandoned = true;
  attempt->stuck->paths.insert(attempt->path);
  thread.detach();
  return attempt->path;
}

/// The topmost folder on the way to `path` that hangs too: most likely the mount point.
std::string root_of_hang(const std::string& path) {
  Strings above;
  for (std::string each = path; paths::parent(each) != each && !each.empty();)
    above.insert(above.begin(), each = paths::parent(each));
  const auto list_all = [&] {
    for (const std::string& folder : above) real_disk().glob(folder, "");
  };
  return run_attempt(std::make_shared<Attempt>(), usual_patience, list_all).value_or(path);
}

}  // namespace

Disk& real_disk() {
  static GuardedDisk guarded_disk;
  return current_attempt == nullptr ? system_disk() : guarded_disk;
}

void stop_timing_calls() { current_attempt = nullptr; }

void may_hang(const std::string& path, const std::function<void()>& call) {
  if (current_attempt == nullptr) {
    call();
    return;
  }
  Attempt& attempt = *current_attempt;
  const auto holds_it = [&](const std::string& folder) { return paths::is_within(path, folder); };
  if (const std::string* folder = first_where(attempt.avoided, holds_it)) {
    add_once(attempt.met, *folder);
    if (attempt.on_hang == OnHang::Stop) throw Unwind();
    return;
  }
  std::unique_lock lock(attempt.stuck->mutex);
  attempt.path = path;
  attempt.looks = 0;
  lock.unlock();
  call();
  lock.lock();
  if (attempt.abandoned) {
    attempt.stuck->paths.erase(attempt.stuck->paths.find(attempt.path));
    throw Unwind();
  }
  attempt.path.clear();
}

std::optional<std::string> first_hang(Duration patience, const std::function<void()>& work) {
  const auto attempt = std::make_shared<Attempt>();
  if (const auto path = run_attempt(attempt, patience, work)) return root_of_hang(*path);
  return attempt->met.empty() ? std::nullopt : std::optional(attempt->met.front());
}

Strings despite_hangs(const std::function<void()>& work) {
  for (Strings avoided;;) {
    const auto attempt = std::make_shared<Attempt>(Attempt{.on_hang = OnHang::Absent, .avoided = avoided});
    const auto path = run_attempt(attempt, usual_patience, work);
    if (!path) return attempt->met;
    avoided.push_back(root_of_hang(*path));
  }
}

}  // namespace gpuvigil::os
