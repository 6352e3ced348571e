#include "messages/messages.hpp"

#include <atomic>

#include "base/assets.hpp"

namespace gpuvigil {

namespace {

std::atomic<Language> chosen_language = Language::English;
thread_local std::optional<Language> readers_language;

using Catalogue = std::map<std::string_view, std::string_view>;

constexpr std::string_view catalogue_folder = "agent/messages/";

Catalogue read_catalogue(const std::string& name) {
  Catalogue catalogue;
  for (std::string_view rest = asset(std::string(catalogue_folder) + name + ".txt"); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (const size_t at = line.find(" = "); at != std::string_view::npos)
      catalogue.emplace(line.substr(0, at), line.substr(at + 3));
  }
  return catalogue;
}

}  // namespace

Language language() { return readers_language.value_or(chosen_language); }
void set_language(Language language) { chosen_language = language; }

Speaking::Speaking(std::optional<Language> spoken) { readers_language = spoken; }
Speaking::~Speaking() { readers_language.reset(); }

const Strings& names(Language) {
  static const Strings all = [] {
    Strings found = {"en"};
    for (const Asset& each : assets()) {
      if (each.name.starts_with(catalogue_folder))
        add_once(found, before(after(each.name, catalogue_folder), "."));
    }
    return found;
  }();
  return all;
}

std::vector<Language> languages() {
  std::vector<Language> all;
  for (size_t i = 0; i < names(Language()).size(); ++i) all.push_back(static_cast<Language>(i));
  return all;
}

Language language_of(const std::string& locale) {
  const Strings& all = names(Language());
  const auto found = std::ranges::find(all, lower(locale.substr(0, locale.find_first_of("_-.@"))));
  return found == all.end() ? Language::English : static_cast<Language>(found - all.begin());
}

const Catalogue& catalogue(Language spoken) {
  static const std::vector<Catalogue> all = [] {
    std::vector<Catalogue> read;
    for (const std::string& name : names(Language())) {
      read.push_back(read_catalogue(name));
      if (read.size() > 1) read.back().insert(read.front().begin(), read.front().end());
    }
    return read;
  }();
  return all.at(static_cast<size_t>(spoken));
}

Message msg(std::string_view id, Messages arguments) {
  Message message;
  message.id_ = id;
  message.arguments_ = std::move(arguments);
  return message;
}

std::string say(std::string_view id, Messages arguments) { return msg(id, std::move(arguments)).str(); }

std::string Message::str(Language spoken) const {
  if (is_literal()) return literal_;
  const auto entry = catalogue(spoken).find(id_);
  const std::string pattern = entry == catalogue(spoken).end() ? id_ : trim(entry->second);
  // One pass, so that braces inside an argument stay as they are.
  std::string text;
  text.reserve(2 * pattern.size());
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool slot = pattern[i] == '{' && i + 2 < pattern.size() && pattern[i + 2] == '}';
    const size_t index = slot ? static_cast<size_t>(pattern[i + 1] - '0') : arguments_.size();
    if (index < arguments_.size()) {
      text += arguments_[index].str(spoken);
      i += 2;
    } else {
      text += pattern[i];
    }
  }
  return text;
}

Message listed(Messages items, size_t most) {
  if (items.size() > most) {
    const size_t rest = items.size() - most;
    items.resize(most);
    items.push_back(msg("list.more", {std::to_string(rest)}));
  }
  Message list = items.empty() ? Message() : items.front();
  for (size_t i = 1; i < items.size(); ++i)
    list = i + 1 < items.size() ? msg("list.comma", {list, items[i]}) : msg("list.and", {list, items[i]});
  return list;
}

Message listed(const Strings& items, size_t most) {
  return listed(Messages(items.begin(), items.end()), most);
}

}  // namespace gpuvigil
