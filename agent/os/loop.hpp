#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/command.hpp"
#include "base/time.hpp"

struct uv_loop_s;

namespace gpuvigil::os {

using Task = std::function<void()>;

/// The agent's event loop. Everything made from it must be destroyed before it, and only `post` may
/// be called from another thread.
class Loop {
 public:
  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Returns after `stop`, an interrupt or a request to terminate.
  void run();
  void stop();
  void post(Task task);
  uv_loop_s* native();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Something that calls back from the loop until it is destroyed.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

class Timer : public Subscription {
 public:
  /// Fires once after `delay`, replacing any earlier start.
  virtual void start(Duration delay) = 0;
  virtual void stop() = 0;
};

std::unique_ptr<Timer> make_timer(Loop& loop, Task task);

/// Calls `task` whenever the descriptor can be read.
std::unique_ptr<Subscription> when_readable(Loop& loop, int descriptor, Task task);

/// Starts a process, writes `input` to it, and calls `done` with its output once it has ended.
/// Destroying the result kills the process. `done` may destroy it.
std::unique_ptr<Subscription> start_child(Loop& loop, const Command& command, std::string input,
                                          std::function<void(std::string output)> done);

}  // namespace gpuvigil::os
