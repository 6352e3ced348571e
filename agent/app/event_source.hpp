#pragma once

#include "app/job.hpp"
#include "os/loop.hpp"
#include "os/watcher.hpp"

namespace gpuvigil {

/// Whatever calls the agent back later: timers, changes in folders, and jobs that have ended.
class EventSource {
 public:
  virtual ~EventSource() = default;

  virtual std::unique_ptr<os::Timer> make_timer(os::Task task) = 0;
  virtual std::unique_ptr<os::FolderWatcher> make_watcher(os::FolderWatcher::Callbacks callbacks) = 0;
  /// Destroying the result ends the job. `done` may destroy it.
  virtual std::unique_ptr<os::Subscription> start_job(const Job& job,
                                                      std::function<void(JobResult)> done) = 0;
};

/// The real one, which runs each job in a child process.
class LoopEvents final : public EventSource {
 public:
  explicit LoopEvents(os::Loop& loop) : loop_(loop) {}

  std::unique_ptr<os::Timer> make_timer(os::Task task) override {
    return os::make_timer(loop_, std::move(task));
  }
  std::unique_ptr<os::FolderWatcher> make_watcher(os::FolderWatcher::Callbacks callbacks) override {
    return os::FolderWatcher::create(loop_, std::move(callbacks));
  }
  std::unique_ptr<os::Subscription> start_job(const Job& job, std::function<void(JobResult)> done) override {
    return os::start_child(loop_, {os::own_program(), "internal", "job"}, encode_job(job),
                           [done](const std::string& output) { done(decode_result(output)); });
  }

 private:
  os::Loop& loop_;
};

}  // namespace gpuvigil
