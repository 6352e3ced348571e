#pragma once

#include <spdlog/spdlog.h>
#include <uv.h>

#include <vector>

#include "os/loop.hpp"

/// What the users of libuv in this folder share.
namespace gpuvigil::os {

/// Owns a libuv handle, whose memory has to outlive the call that closes it.
template <class T>
class Handle {
 public:
  explicit Handle(void* owner) : handle_(new T{}) { handle_->data = owner; }
  ~Handle() {
    auto* base = reinterpret_cast<uv_handle_t*>(handle_);
    if (base->loop == nullptr) {
      delete handle_;
    } else {
      uv_close(base, [](uv_handle_t* closed) { delete reinterpret_cast<T*>(closed); });
    }
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  T* get() const { return handle_; }
  uv_stream_t* stream() const { return reinterpret_cast<uv_stream_t*>(handle_); }

 private:
  T* handle_;
};

/// Exceptions must not unwind through libuv, and one failed task must not end the agent. The task is
/// a copy because it may destroy its own owner.
inline void run_guarded(Task task) {  // NOLINT(performance-unnecessary-value-param)
  try {
    task();
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
}

/// The words as a list that ends with null.
inline std::vector<char*> pointers(Strings& words) {
  std::vector<char*> list;
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace gpuvigil::os
