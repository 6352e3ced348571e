#include "model/messages.hpp"

#include "model/assets.hpp"

namespace gpuvigil {

std::string say(std::string_view id, const Strings& arguments) {
  const std::string_view catalogue = asset("agent/model/messages/en.txt");
  const std::string key = std::string("\n").append(id).append(" = ");
  const size_t at = catalogue.find(key);
  if (at == std::string_view::npos) return std::string(id);
  const std::string pattern = trim(before(catalogue.substr(at + key.size()), "\n"));

  // One pass, so that braces inside an argument stay as they are.
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool slot = pattern[i] == '{' && i + 2 < pattern.size() && pattern[i + 2] == '}';
    const size_t index = slot ? static_cast<size_t>(pattern[i + 1] - '0') : arguments.size();
    if (index < arguments.size()) {
      text += arguments[index];
      i += 2;
    } else {
      text += pattern[i];
    }
  }
  return text;
}

std::string listed(Strings items, size_t most) {
  if (items.size() > most) {
    const size_t rest = items.size() - most;
    items.resize(most);
    items.push_back(say("list.more", {std::to_string(rest)}));
  }
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return say("list.and", {join(items, ", "), last});
}

}  // namespace gpuvigil
