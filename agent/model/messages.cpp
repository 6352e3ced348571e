#include "model/messages.hpp"

#include <atomic>
#include <optional>

#include "model/assets.hpp"

namespace gpuvigil {

namespace {

std::atomic<Language> chosen_language = Language::English;

std::string pattern_of(std::string_view id, Language spoken) {
  const std::string_view catalogue =
      asset(spoken == Language::Chinese ? "agent/model/messages/zh.txt" : "agent/model/messages/en.txt");
  const std::string key = std::string("\n").append(id).append(" = ");
  const size_t at = catalogue.find(key);
  if (at == std::string_view::npos) return std::string(id);
  return trim(before(catalogue.substr(at + key.size()), "\n"));
}

/// What the slots of `pattern`, which must stand in order, were filled with to give `text`.
std::optional<Strings> slots_in(const std::string& pattern, std::string text) {
  const Strings parts = split(pattern, '{');
  if (!text.starts_with(parts.front())) return std::nullopt;
  text.erase(0, parts.front().size());
  Strings slots;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string next = after(parts[i], "}");
    const size_t end = next.empty() ? text.size() : text.rfind(next);
    if (end == std::string::npos) return std::nullopt;
    slots.push_back(text.substr(0, end));
    text.erase(0, end + next.size());
  }
  return text.empty() ? std::optional(slots) : std::nullopt;
}

}  // namespace

Language language() { return chosen_language; }
void set_language(Language language) { chosen_language = language; }

Language language_of(const std::string& locale) {
  return lower(locale).starts_with("zh") ? Language::Chinese : Language::English;
}

std::string retold(const std::string& text, const Strings& ids) {
  if (language() == Language::English) return text;
  for (const std::string& id : ids) {
    if (const auto slots = slots_in(pattern_of(id, Language::English), text)) return say(id, *slots);
  }
  return text;
}

std::string say(std::string_view id, const Strings& arguments, Language spoken) {
  const std::string pattern = pattern_of(id, spoken);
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
  std::string others = items.front();
  for (size_t i = 1; i < items.size(); ++i) others = say("list.comma", {others, items[i]});
  return say("list.and", {others, last});
}

}  // namespace gpuvigil
