#include <uv.h>

#include <csignal>
#include <thread>

#include "os/process.hpp"

namespace gpuvigil::os {
namespace {

class SignalThread final : public InterruptHandler {
 public:
  explicit SignalThread(std::function<void()> task) : task_(std::move(task)) {
    uv_loop_init(&loop_);
    loop_.data = this;
    uv_async_init(&loop_, &ending_, [](uv_async_t* ending) { uv_walk(ending->loop, close_handle, nullptr); });
    uv_signal_init(&loop_, &signal_);
    uv_signal_start(&signal_, interrupted, SIGINT);
    thread_ = std::thread(uv_run, &loop_, UV_RUN_DEFAULT);
  }

  ~SignalThread() override {
    uv_async_send(&ending_);
    thread_.join();
    uv_loop_close(&loop_);
  }
  SignalThread(const SignalThread&) = delete;
  SignalThread& operator=(const SignalThread&) = delete;

 private:
  static void close_handle(uv_handle_t* handle, void* /*unused*/) { uv_close(handle, nullptr); }

  static void interrupted(uv_signal_t* signal, int number) {
    static_cast<SignalThread*>(signal->loop->data)->task_();
    std::_Exit(128 + number);
  }

  std::function<void()> task_;
  uv_loop_t loop_{};
  uv_async_t ending_{};
  uv_signal_t signal_{};
  std::thread thread_;
};

}  // namespace

std::unique_ptr<InterruptHandler> on_interrupt(std::function<void()> task) {
  return std::make_unique<SignalThread>(std::move(task));
}

}  // namespace gpuvigil::os
