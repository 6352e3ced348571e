#pragma once

#include <string>

#include "model/json.hpp"

namespace gpuvigil {

/// The last answer to each slow question of a scan, with a digest of all that it depended on.
class Memo {
 public:
  explicit Memo(Json slots = Json::object()) : slots_(std::move(slots)) {}

  /// The remembered answer if `inputs` are the same, else that of `ask`. An answer that `keep`
  /// refuses, such as a failure that may pass, is asked for again the next time.
  template <class Ask, class Keep>
  auto recall(const std::string& slot, const std::string& inputs, Ask ask, Keep keep) -> decltype(ask()) {
    const std::string key = digest(inputs);
    if (slots_.contains(slot) && slots_[slot].value("key", "") == key) {
      return slots_[slot].at("answer").template get<decltype(ask())>();
    }
    auto answer = ask();
    slots_.erase(slot);
    if (keep(answer)) slots_[slot] = {{"key", key}, {"answer", answer}};
    return answer;
  }

  /// For what is learned along with an answer, and is needed to tell whether that still holds.
  void remember(const std::string& slot, Json value) { slots_[slot] = std::move(value); }
  template <class T>
  T last(const std::string& slot) const {
    return slots_.value(slot, T());
  }

  const Json& slots() const { return slots_; }

 private:
  Json slots_;
};

}  // namespace gpuvigil
