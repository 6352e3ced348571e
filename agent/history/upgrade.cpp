#include "history/upgrade.hpp"

#include "base/assets.hpp"
#include "history/decoding.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

/// A catalogue's text, cut at its slots: one more piece than there are slots.
struct Template {
  std::string id;
  Language spoken = Language::English;
  Strings pieces;
  std::vector<size_t> slots;
  size_t fixed = 0;  ///< The length of the pieces.
};

/// Those with the most fixed text first, since "{0} and {1}" fits many a sentence that is no list.
std::vector<Template> make_templates() {
  std::vector<Template> all;
  const std::string of_first_release = before(asset("agent/messages/en.txt"), "# After release 0.1.0");
  for (const Language spoken : languages()) {
    for (const auto& [id, text] : catalogue(spoken)) {
      const Strings parts = split(trim(text), '{');
      // A finding never holds the words of a toast, of a command's output or of a log's explanation.
      const Strings others = {"toast", "tray", "text", "apply", "incident", "explain", "log", "both"};
      if (!contains(of_first_release, "\n" + std::string(id) + " = ") || id.starts_with('#') ||
          has(others, before(id, ".")))
        continue;
      Template each{std::string(id), spoken, {parts.front()}};
      for (size_t i = 1; i < parts.size(); ++i) {
        each.slots.push_back(static_cast<size_t>(parts[i][0] - '0'));
        each.pieces.push_back(after(parts[i], "}"));
      }
      each.fixed = join(each.pieces, "").size();
      all.push_back(std::move(each));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Template::fixed);
  return all;
}

/// What fills the slots of the template in `text`, by their numbers.
std::optional<Strings> filling_of(const Template& pattern, std::string_view text) {
  if (!text.starts_with(pattern.pieces.front()) || !text.ends_with(pattern.pieces.back()))
    return std::nullopt;
  text.remove_prefix(pattern.pieces.front().size());
  Strings filling;
  for (size_t i = 0; i < pattern.slots.size(); ++i) {
    const std::string& next = pattern.pieces[i + 1];
    const size_t end = i + 1 == pattern.slots.size() ? text.rfind(next) : text.find(next);
    if (end == std::string_view::npos) return std::nullopt;
    filling.resize(std::max(filling.size(), pattern.slots[i] + 1));
    filling[pattern.slots[i]] = text.substr(0, end);
    text.remove_prefix(end + next.size());
  }
  return text.empty() ? std::optional(filling) : std::nullopt;
}

/// `spoken` is the language of the sentence that the text is a part of, if it is a part.
Message recover(const std::string& text, std::optional<Language> spoken, int depth) {
  static const std::vector<Template> templates = make_templates();
  // A path may hold any words, which must not be translated. Nor must a framework's own error.
  const bool has_path = text.find_first_of("/\\") != std::string::npos;
  if (text.empty() || depth > 6 || (spoken && (has_path || matches("*Error: *", text)))) return text;
  for (const Template& pattern : templates) {
    if ((spoken && pattern.spoken != *spoken) || (!spoken && pattern.id.starts_with("list."))) continue;
    const auto filling = filling_of(pattern, text);
    if (!filling) continue;
    Messages arguments;
    for (const std::string& part : *filling) arguments.push_back(recover(part, pattern.spoken, depth + 1));
    Message message = msg(pattern.id, std::move(arguments));
    const bool only_punctuation =
        pattern.fixed < 3 && std::ranges::all_of(message.arguments(), &Message::is_literal);
    if (!only_punctuation && message.str(pattern.spoken) == text) return message;
  }
  return text;
}

void upgrade(Message& message) { message = message_behind(message.str()); }

void upgrade(Change& change) {
  const auto phrase = [](const std::string& text) {
    const Message message = message_behind(text);
    return message.id().starts_with("change.") || message.id() == "driver.name" ? message : Message(text);
  };
  if (change.kind != ChangeKind::Toolkit && change.kind != ChangeKind::Driver &&
      change.kind != ChangeKind::Library)
    return;
  Change worded =
      worded_change(change.kind, {phrase(change.name), phrase(change.before), phrase(change.after)});
  worded.where = change.where;
  change = std::move(worded);
}

void upgrade(Finding& finding) {
  // Only a refuted prediction had no items.
  if (finding.trial.depth == Depth::Run && finding.trial.items.empty() && !finding.is_regression())
    finding.trial.observed = Observed::Refuted;
  upgrade(finding.summary);
  upgrade(finding.affected);
  for (Message& line : finding.evidence) upgrade(line);
  for (Fix& fix : finding.fixes) {
    upgrade(fix.summary);
    for (Message& caveat : fix.caveats) upgrade(caveat);
  }
  if (!finding.cause) return;
  for (Change& change : finding.cause->changes) upgrade(change);
}

template <class T>
void upgrade(std::vector<T>& items) {
  for (T& each : items) upgrade(each);
}

/// Rewrites one column of JSON, a row at a time.
template <class T>
void upgrade_column(Database& database, const std::string& table, const std::string& column) {
  for (const auto& row : database.run("SELECT rowid FROM " + table)) {
    const auto cell =
        database.run("SELECT " + column + " FROM " + table + " WHERE rowid = ?", {row.number(0)});
    T value = unless_damaged([&] { return Json::parse(cell.at(0).text(0)).get<T>(); });
    upgrade(value);
    database.run("UPDATE " + table + " SET " + column + " = ? WHERE rowid = ?",
                 {dump_stored(value), row.number(0)});
  }
}

}  // namespace

Message message_behind(const std::string& sentence) { return recover(sentence, std::nullopt, 0); }

void turn_sentences_into_messages(Database& database) {
  upgrade_column<Finding>(database, "incident_findings", "finding");
  upgrade_column<Finding>(database, "incident_findings", "outline");
  upgrade_column<std::vector<Finding>>(database, "environments", "findings");
  upgrade_column<std::vector<Finding>>(database, "environments", "dormant");
  for (const auto& row :
       database.run("SELECT rowid, kind, name, before, after FROM changes WHERE kind != 'package'")) {
    Change change{from_name<ChangeKind>(row.text(1)).value_or(ChangeKind::Package), row.text(2), row.text(3),
                  row.text(4)};
    upgrade(change);
    if (!change.wording) continue;
    database.run("UPDATE changes SET name = ?, before = ?, after = ?, wording = ? WHERE rowid = ?",
                 {change.name, change.before, change.after, dump_stored(*change.wording), row.number(0)});
  }
}

}  // namespace gpuvigil
