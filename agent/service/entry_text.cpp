#include "service/entry_text.hpp"

#include "base/assets.hpp"

namespace gpuvigil {
namespace {

/// With each of `special` after a backslash, between double quotes, unless the word is plain.
std::string quoted_if_needed(const std::string& word, std::string_view special) {
  if (!word.empty() && word.find_first_of(" \"'\\<>~|&;$*?#()`") == std::string::npos) return word;
  std::string quoted = "\"";
  for (const char c : word) quoted.append(contains(special, {&c, 1}) ? "\\" : "").append(1, c);
  return quoted + "\"";
}

std::string unit_word(const std::string& word) {
  return replace_all(quoted_if_needed(word, "\"\\"), "%", "%%");
}

std::string desktop_string(const std::string& text) { return replace_all(text, "\\", "\\\\"); }

/// The asset, with each line that sets one of those keys replaced by its text.
Result<std::string> filled(std::string_view name, const LoginCommand& login, const StringMap& replacements) {
  Strings words = login.command;
  for (const auto& each : login.variables) words.push_back(each.second);
  for (const std::string& word : words) {
    const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
    if (std::ranges::any_of(word, is_control) || valid_utf8(word) != word)
      return Error{word + " cannot be named at login: it holds a control character, or is not UTF-8"};
  }
  Strings lines = split(asset(name), '\n');
  for (std::string& line : lines) {
    if (const auto found = replacements.find(before(line, "=")); found != replacements.end())
      line = found->second;
  }
  return join(lines, "\n");
}

}  // namespace

Result<std::string> unit_text(const LoginCommand& login) {
  const std::string& program = login.command.at(0);
  if (program.find_first_of("\"'\\") != std::string::npos)
    return Error{"systemd starts no program with a quote or a backslash in its path; move " + program};
  std::string start;
  for (const auto& [name, value] : login.variables)
    start += "Environment=" + unit_word(name + "=" + value) + "\n";
  // systemd expands variables in the arguments, and not in the program's path.
  start += "ExecStart=" + unit_word(program);
  for (size_t i = 1; i < login.command.size(); ++i)
    start += " " + replace_all(unit_word(login.command[i]), "$", "$$");
  return filled(
      "service/gpuvigil.service", login,
      {{"ExecStart", start},
       {"ConditionFileIsExecutable", "ConditionFileIsExecutable=" + replace_all(program, "%", "%%")}});
}

Result<std::string> autostart_text(const LoginCommand& login) {
  Strings words;
  for (const auto& [name, value] : login.variables) words.push_back(name + "=" + value);
  // GLib looks for the first word before it has undoubled its percent signs.
  if (!words.empty() || contains(login.command.at(0), "%")) words.insert(words.begin(), "env");
  if (!words.empty() && contains(login.command.at(0), "="))
    words.emplace_back("nice");  // Else env would set it.
  append(words, login.command);
  for (std::string& word : words)
    word = replace_all(desktop_string(quoted_if_needed(word, "\"`$\\")), "%", "%%");
  return filled(
      "service/autostart.desktop", login,
      {{"Exec", "Exec=" + join(words, " ")}, {"TryExec", "TryExec=" + desktop_string(login.command.at(0))}});
}

Result<std::string> run_key_text(const Command& command) {
  std::string line = '"' + command.at(0) + '"';
  for (size_t i = 1; i < command.size(); ++i) line += " " + windows_argument(command[i]);
  const auto starts_character = [](unsigned char c) { return (c & 0xC0) != 0x80; };
  if (std::ranges::count_if(line, starts_character) > 260)
    return Error{
        "Windows runs no command of more than 260 characters at login; use `gpuvigil envs add` in place of "
        "--env"};
  return line;
}

std::string program_in(const std::string& text) {
  if (text.starts_with('"')) return before(text.substr(1), "\"");
  if (!is_managed(text)) return {};
  return replace_all(field_of(text, "ConditionFileIsExecutable", '='), "%%", "%") +
         replace_all(field_of(text, "TryExec", '='), "\\\\", "\\");
}

std::string command_in(const std::string& text) {
  return text.starts_with('"') ? text : field_of(text, "ExecStart", '=') + field_of(text, "Exec", '=');
}

bool is_managed(const std::string& text) { return contains(text, "# Managed by `gpuvigil service`."); }

}  // namespace gpuvigil
