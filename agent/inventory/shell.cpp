#include "inventory/shell.hpp"

#include "inventory/variables.hpp"
#include "model/messages.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

// Built from two halves by printf, so that a shell that echoes its commands does not print them.
constexpr const char* start_mark = "gpuvigil-start";
constexpr const char* end_mark = "gpuvigil-end";

bool mentions(const std::string& line, const std::string& variable) {
  const auto in_word = [&](size_t at) {
    return at < line.size() && (line[at] == '_' || std::isalnum(static_cast<unsigned char>(line[at])) != 0);
  };
  for (size_t at = line.find(variable); at != std::string::npos; at = line.find(variable, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + variable.size())) return true;
  }
  return false;
}

}  // namespace

std::string variable_dump_command() {
  // `exec`, so that the shell neither saves its history nor runs its exit hooks.
  return "exec /bin/sh -c 'printf gpuvigil-%s start; /usr/bin/env -0; printf gpuvigil-%s end'";
}

std::string variable_dump() {
  std::string text = start_mark;
  for (const auto& [name, value] : os::own_variables()) text += join({name, value}, "=") + '\0';
  return text + end_mark;
}

Result<StringMap> capture_variables(const Command& shell, StringMap variables) {
  constexpr std::chrono::seconds patience(15);
  variables = with_basic_variables(std::move(variables));
  variables["PYTHONDONTWRITEBYTECODE"] = "1";
  const std::string home = os::current_user().home;
  const os::Exit exit = os::run({.command = shell,
                                 .variables = variables,
                                 .folder = os::real_disk().is_folder(home) ? home : "/",
                                 .patience = patience,
                                 .end_mark = end_mark});
  const std::string dump = after(exit.output, start_mark);
  if (contains(dump, end_mark)) {
    StringMap all;
    for (const std::string& each : split(before(dump, end_mark), '\0'))
      all[before(each, "=")] = after(each, "=");
    return relevant_variables(all);
  }
  if (exit.kind == os::ExitKind::NotStarted) return Error{msg("shell.not-started", {shell[0], exit.reason})};
  if (exit.kind == os::ExitKind::TimedOut) {
    return Error{msg("shell.hung", {shell[0], std::to_string(patience.count())})};
  }
  if (exit.kind == os::ExitKind::Flooded) return Error{msg("shell.flooded", {shell[0]})};
  if (exit.kind == os::ExitKind::Crashed) return Error{msg("shell.crashed", {shell[0], exit.reason})};
  return Error{msg("shell.silent", {shell[0]})};
}

Strings script_lines(const std::string& text) {
  Strings lines = lines_of(text);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  return lines;
}

Strings sourced_by(const std::string& line) {
  Strings words = split(replace_all(replace_all(line, "\t", " "), ";", " "), ' ');
  std::erase(words, "");
  Strings files;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "source" || words[i] == "." || words[i] == "\\.") {
      files.push_back(replace_all(replace_all(words[i + 1], "\"", ""), "'", ""));
    }
  }
  return files;
}

void note_mentions(Variables& variables, const std::string& file, const Strings& lines) {
  for (const std::string& variable : loading_variables()) {
    Strings mentioning = lines;
    std::erase_if(mentioning, [&](const std::string& line) { return !mentions(line, variable); });
    if (!mentioning.empty()) variables.set_in[variable][file] = digest(join(mentioning, "\n"));
  }
}

}  // namespace gpuvigil
