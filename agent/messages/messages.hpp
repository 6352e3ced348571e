#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace gpuvigil {

/// One of the catalogues in this folder. The others have no enumerator, since a file is all that they need.
enum class Language { English };

/// The names of their files, such as "zh".
const Strings& names(Language);
std::vector<Language> languages();

/// The language that this process speaks. English until it is set; any thread may ask.
Language language();
void set_language(Language language);
/// While it lives, this thread speaks that language instead, as to a reader on another machine.
class Speaking {
 public:
  explicit Speaking(std::optional<Language> spoken);
  ~Speaking();
  Speaking(const Speaking&) = delete;
  Speaking& operator=(const Speaking&) = delete;
};
/// The language of a locale such as "zh_CN.UTF-8" or "zh-Hans"; English if there is no catalogue for it.
Language language_of(const std::string& locale);

/// Words that are not in any language yet: an entry of the catalogue (messages/en.txt) with what fills its
/// slots, or a literal such as a path. The history stores messages, and prose is made of them last.
class Message {
 public:
  Message() = default;
  Message(std::string literal) : literal_(std::move(literal)) {}
  Message(const char* literal) : literal_(literal) {}
  friend Message msg(std::string_view id, std::vector<Message> arguments);

  /// Empty for a literal.
  const std::string& id() const { return id_; }
  const std::vector<Message>& arguments() const { return arguments_; }
  bool is_literal() const { return id_.empty(); }
  bool empty() const { return id_.empty() && literal_.empty(); }
  std::string str(Language spoken = language()) const;

  bool operator==(const Message&) const = default;

 private:
  std::string id_;
  std::string literal_;
  std::vector<Message> arguments_;
};

using Messages = std::vector<Message>;

/// The catalogue's entry `id`, whose slots {0}, {1}, ... are filled from `arguments`.
Message msg(std::string_view id, Messages arguments = {});
/// A message as prose in today's language, for what is shown at once and never stored.
std::string say(std::string_view id, Messages arguments = {});

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 4 more".
Message listed(Messages items, size_t most = 12);
Message listed(const Strings& items, size_t most = 12);

/// The text of every entry, by its id. What a catalogue lacks is in English.
const std::map<std::string_view, std::string_view>& catalogue(Language spoken);

}  // namespace gpuvigil
