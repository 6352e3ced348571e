#include "messages/range_words.hpp"

#include "base/text.hpp"

namespace gpuvigil {
namespace {

std::optional<Message> clause_in_words(const std::string& sign, const std::string& version) {
  if (sign == ">=") return msg("range.at-least", {version});
  if (sign == "<=") return msg("range.at-most", {version});
  if (sign == ">") return msg("range.above", {version});
  if (sign == "<") return msg("range.below", {version});
  if (sign == "!=") return msg("range.not", {version});
  if (sign == "~=")
    return msg("list.and", {version.substr(0, version.rfind('.')) + ".x", msg("range.at-least", {version})});
  return sign == "==" ? std::optional<Message>(version) : std::nullopt;
}

}  // namespace

Message in_words(const std::string& package, const std::string& range) {
  Strings clauses = split(replace_all(replace_all(range, " ", ""), "*", "x"), ',');
  std::erase(clauses, "");
  // Metadata often has the ceiling first.
  std::ranges::stable_partition(clauses, [](const std::string& each) { return each.starts_with('>'); });
  Messages words;
  for (const std::string& clause : clauses) {
    const std::string sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
    const std::string version = clause.substr(sign.size());
    if (clauses.size() == 1 && sign == "==") return msg("range.exact", {package, version});
    if (clauses.size() == 1 && sign == ">=") return msg("version.or-later", {package + " " + version});
    const auto said = clause_in_words(sign, version);
    if (!said) return package + range;
    words.push_back(*said);
  }
  return words.empty() ? Message(package) : msg("range.some", {package, listed(words)});
}

}  // namespace gpuvigil
