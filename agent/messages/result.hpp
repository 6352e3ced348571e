#pragma once

#include <string>
#include <utility>
#include <variant>

#include "messages/messages.hpp"

namespace gpuvigil {

/// An expected failure, in words that can be shown to the user.
struct Error {
  Message message;
};

/// A value, or the reason why there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// The value of a Result that has nothing to return.
struct Done {};

}  // namespace gpuvigil
