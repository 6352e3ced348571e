#pragma once

#include <string>

#include "base/text.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {

struct Reply {
  int status = 200;
  std::string type = "application/json";
  std::string body;
};

Reply error_reply(int status, const Message& message);

/// Zero unless the whole text is a number.
int whole_number(const std::string& text);

}  // namespace gpuvigil
