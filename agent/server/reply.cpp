#include "server/reply.hpp"

#include "base/version.hpp"
#include "model/json.hpp"

namespace gpuvigil {

Reply error_reply(int status, const Message& message) {
  return {.status = status, .body = dump({{"error", message}})};
}

int whole_number(const std::string& text) {
  return text.find_first_not_of("0123456789") == std::string::npos ? Version(text)[0] : 0;
}

}  // namespace gpuvigil
