#include "history/scrub.hpp"

#include "base/paths.hpp"
#include "base/redact.hpp"
#include "history/history.hpp"
#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace gpuvigil {
namespace {

/// In a JSON Patch, a value's key is the end of its path.
std::string key_of_entry(const Json& object, const std::string& key) {
  return key == "value" && object.contains("op") ? paths::name(object.value("path", "")) : key;
}

class Scrubber {
 public:
  void learn(const Json& json, const std::string& key = "") {
    if (json.is_string() && key == "test_command") add_command(json);
    if (!json.is_structured()) return;
    if (json.is_object() && json.value("$message", "") == "target.test" && json.contains("with"))
      add_command(json["with"].at(0));
    if (json.is_object() && json.contains("installer")) add_once(packages_, json.value("name", ""));
    for (const auto& each : json.items()) learn(each.value(), key_of_entry(json, each.key()));
  }

  bool has_work() const { return !commands_.empty(); }

  /// A value such as a package's name or a path is no secret, and its loss would spoil other findings.
  void choose_secrets() {
    for (const std::string& command : commands_) append(secrets_, secrets_in(command));
    std::erase_if(secrets_, [&](const std::string& word) {
      return has(packages_, word) || paths::is_absolute(word) || word.starts_with('.');
    });
  }

  const Strings& commands() const { return commands_; }

  bool may_concern(const std::string& stored) const {
    return std::ranges::any_of(commands_,
                               [&](const std::string& each) { return contains(stored, dump(each)); }) ||
           clean_text(stored) != stored;
  }

  std::string clean_text(std::string text) const {
    for (const std::string& command : commands_)
      text = replace_all(text, "`" + command + "`", "`" + std::string(command.size(), '*') + "`");
    return without_secrets(std::move(text), secrets_);
  }

  void clean(Json& json, const std::string& key = "") const {
    if (json.is_string()) {
      const std::string text = json;
      if (has(Strings{"statement", "test_command", "targets"}, key) && has(commands_, text))
        json = test_label(text);
      if (has(Strings{"message", "wrapper", "summary", "evidence", "with"}, key)) json = clean_text(text);
    } else if (json.is_array()) {
      for (Json& each : json) clean(each, key);
    } else if (json.is_object()) {
      if (quotes_command(json)) json = msg("target.test");
      for (const auto& each : json.items()) clean(each.value(), key_of_entry(json, each.key()));
    }
  }

 private:
  void add_command(const Json& text) {
    if (text.is_string() && text != "" && !is_test_label(text)) add_once(commands_, text.get<std::string>());
  }

  bool quotes_command(const Json& object) const {
    const Json quoted = object.value("with", Json::array());
    return has(Strings{"target.test", "target.statement"}, object.value("$message", "")) && !quoted.empty() &&
           quoted[0].is_string() && has(commands_, quoted[0].get<std::string>());
  }

  Strings commands_;
  Strings packages_;
  Strings secrets_;
};

struct JsonColumn {
  std::string table;
  std::string name;
};

const std::vector<JsonColumn> json_columns = {{"snapshots", "body"},
                                              {"incident_findings", "finding"},
                                              {"incident_findings", "outline"},
                                              {"environments", "findings"},
                                              {"environments", "dormant"}};

/// A row at a time, since a history may be larger than the agent's memory should get.
void for_each_cell(Database& database, const std::function<void(std::string&)>& edit) {
  for (const auto& [table, name] : json_columns) {
    for (const auto& row : database.run("SELECT rowid FROM " + table)) {
      const std::string old =
          database.run(join({"SELECT", name, "FROM", table, "WHERE rowid = ?"}, " "), {row.number(0)})
              .at(0)
              .text(0);
      std::string text = old;
      edit(text);
      if (text != old)
        database.run(join({"UPDATE", table, "SET", name, "= ? WHERE rowid = ?"}, " "), {text, row.number(0)});
    }
  }
}

bool names_a_command(const std::string& stored) {
  return contains(stored, "target.test") ||
         (contains(stored, "test_command") && !contains(stored, R"("test_command":"")"));
}

std::string cleaned(const std::string& stored, const Scrubber& scrubber) {
  if (!scrubber.may_concern(stored)) return stored;
  Json json = Json::parse(stored, nullptr, false);
  if (!json.is_structured()) return scrubber.clean_text(stored);
  scrubber.clean(json);
  return dump_stored(json);
}

Result<Done> scrub_file(const std::string& file, const Scrubber& scrubber) {
  const std::string old = os::real_disk().text(file, size_t{1} << 30);
  const std::string text = cleaned(old, scrubber);
  return text == old ? Done{} : os::write_file(file, text);
}

void scrub_folder(const std::string& folder, const Scrubber& scrubber) {
  Strings files = os::real_disk().glob(paths::join(folder, "unseen"), "*");
  for (const char* pattern : {"agent*.log", "history.sqlite.damaged-*"})
    append(files, os::real_disk().glob(folder, pattern));
  for (const std::string& file : files) {
    if (const auto done = scrub_file(file, scrubber); !done) throw DatabaseError(done.error().message.str());
  }
}

}  // namespace

void scrub_history(Database& database, const std::string& folder) {
  Scrubber scrubber;
  for_each_cell(database, [&](const std::string& text) {
    if (names_a_command(text)) scrubber.learn(Json::parse(text, nullptr, false));
  });
  scrubber.choose_secrets();
  if (scrubber.has_work()) {
    scrub_folder(folder, scrubber);
    database.transaction([&] {
      for_each_cell(database, [&](std::string& text) { text = cleaned(text, scrubber); });
      for (const std::string& command : scrubber.commands())
        database.run("UPDATE held_baselines SET subject = ? WHERE code = ? AND subject = ?",
                     {test_label(command), Question::works(command).kind, command});
      return Done{};
    });
  }
  database.run("VACUUM");  // Free pages keep what they held.
}

Result<Done> scrub_document(const std::string& file) {
  Scrubber scrubber;
  scrubber.learn(parse_object(os::real_disk().text(file)));
  scrubber.choose_secrets();
  return scrubber.has_work() ? scrub_file(file, scrubber) : Done{};
}

}  // namespace gpuvigil
