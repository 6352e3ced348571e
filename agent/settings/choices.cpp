#include "settings/choices.hpp"

#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "settings/user_file.hpp"

namespace gpuvigil {

GPUVIGIL_DEFINE_JSON(Choices, added, trusted, trusted_folders, untrusted, ignored, captured, muted, projects,
                     tests, hosts);

namespace {

/// What is wrong with the first key of the object that `model` does not have; empty if nothing is.
Message unknown_key_in(const std::string& file, const Json& object, const Json& model) {
  Strings known;
  for (const auto& each : model.items()) known.push_back(each.key());
  for (const auto& each : object.items()) {
    if (!has(known, each.key())) return msg("settings.no-key", {file, dump(each.key()), join(known, ", ")});
  }
  return {};
}

StringMap load_identities(const Folders& folders) {
  const Json json = parse_object(os::real_disk().text(folders.identities_file()));
  StringMap identities;
  for (const auto& each : json.items())
    identities[each.key()] = each.value().is_string() ? each.value().get<std::string>() : "";
  return identities;
}

}  // namespace

Result<Choices> load_choices(const Folders& folders) {
  const auto text = read_user_file(folders.choices_file());
  if (!text) return text.error();
  if (trim(*text).empty()) return Choices{};
  try {
    const Json json = Json::parse(*text);
    if (!json.is_object()) return Error{msg("settings.no-object", {folders.choices_file()})};
    Message problem = unknown_key_in(folders.choices_file(), json, Choices());
    for (const Json& mute : json.value("muted", Json::array())) {
      if (problem.empty()) problem = unknown_key_in(folders.choices_file(), mute, Mute());
    }
    if (!problem.empty()) return Error{problem};
    auto choices = json.get<Choices>();
    choices.identities = load_identities(folders);
    return choices;
  } catch (const Json::exception& error) {
    return Error{msg("settings.json", {folders.choices_file(), after(error.what(), "] ")})};
  }
}

Result<Done> save_identities(const Folders& folders, const StringMap& identities) {
  if (identities == load_identities(folders)) return Done{};
  if (auto made = os::make_private_folder(folders.state); !made) return made;
  return os::write_file(folders.identities_file(), dump(identities));
}

Result<Done> edit_choices(const Folders& folders, const std::function<void(Choices&)>& edit) {
  auto choices = load_choices(folders);
  if (!choices) return choices.error();
  edit(*choices);
  std::erase_if(choices->identities, [&](const auto& each) {
    return !has(choices->added, each.first) && !has(choices->trusted, each.first);
  });
  if (auto saved = save_identities(folders, choices->identities); !saved) return saved;
  if (!os::real_disk().is_folder(folders.config)) {
    if (auto made = os::make_private_folder(folders.config); !made) return made;
  }
  return write_user_file(folders.choices_file(), dump(*choices, 2) + "\n");
}

void Choices::set_trusted(const std::string& path, bool is_trusted) {
  add_once(is_trusted ? trusted : untrusted, path);
  std::erase(is_trusted ? untrusted : trusted, path);
}

void Choices::set_test(const std::string& path, const std::string& line) {
  tests.erase(path);
  if (!trim(line).empty()) tests[path] = trim(line);
}

Result<Done> check_test_command(const std::string& line) {
  if (line.size() > 2000)
    return Error{"the test command is longer than the limit of 2,000 bytes; put it into a script"};
  if (trim(line).find_first_of(std::string("\n\r\0", 3)) != std::string::npos)
    return Error{"the test command must be one line; put several into a script"};
  return Done{};
}

}  // namespace gpuvigil
