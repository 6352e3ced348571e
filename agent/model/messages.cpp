#include "model/messages.hpp"

#include <atomic>
#include <optional>
#include <unordered_map>

#include "model/assets.hpp"

namespace gpuvigil {

namespace {

std::atomic<Language> chosen_language = Language::English;

using Catalogue = std::unordered_map<std::string_view, std::string_view>;

Catalogue read_catalogue(const char* file) {
  Catalogue catalogue;
  for (std::string_view rest = asset(file); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (const size_t at = line.find(" = "); at != std::string_view::npos)
      catalogue.emplace(line.substr(0, at), line.substr(at + 3));
  }
  return catalogue;
}

std::string pattern_of(std::string_view id, Language spoken) {
  static const Catalogue english = read_catalogue("agent/model/messages/en.txt");
  static const Catalogue chinese = read_catalogue("agent/model/messages/zh.txt");
  const Catalogue& catalogue = spoken == Language::Chinese ? chinese : english;
  const auto found = catalogue.find(id);
  return found == catalogue.end() ? std::string(id) : trim(found->second);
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
