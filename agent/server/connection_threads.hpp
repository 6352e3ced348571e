#pragma once

#include <httplib.h>

#include <thread>

#include "os/system.hpp"

namespace gpuvigil {

/// A thread for each connection. A pool would cost memory while idle and be used up by event streams.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return count_ < most_connections; });
    std::thread([this, serve = std::move(serve)] {
      serve();
      const std::lock_guard done(mutex_);
      if (--count_ == 0) os::release_memory();
      ended_.notify_all();
    }).detach();
    ++count_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return count_ == 0; });
  }

 private:
  static constexpr int most_connections = 192;

  std::mutex mutex_;
  std::condition_variable ended_;
  int count_ = 0;
};

}  // namespace gpuvigil
