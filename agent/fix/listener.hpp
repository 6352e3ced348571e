#pragma once

#include <functional>
#include <memory>

#include "messages/messages.hpp"

namespace gpuvigil {

/// Is given each command, as the user would type it, before it runs.
using Echo = std::function<void(const std::string&)>;

/// Is told how long work is getting on. By default nobody listens.
struct Listener {
  /// Gives an object that lives for as long as that phase lasts.
  std::function<std::shared_ptr<void>(const Message&)> phase = [](const Message&) { return nullptr; };
  std::function<void(const Message&)> note = [](const Message&) {};
  Echo echo = [](const std::string&) {};
  bool to_error_stream = false;  ///< The output of the programs that are run goes there.

  template <class Work>
  auto showing(const Message& text, Work work) const {
    const std::shared_ptr<void> shown = phase(text);
    return work();
  }
};

}  // namespace gpuvigil
