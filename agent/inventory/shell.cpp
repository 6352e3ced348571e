#include "inventory/shell.hpp"

#include "base/paths.hpp"
#include "inventory/variables.hpp"
#include "messages/messages.hpp"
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

std::string shell_folder() {
  const std::string home = os::current_user().home;
  return os::real_disk().is_folder(home) ? home : "/";
}

os::Exit run_shell(const Command& shell, StringMap variables, Tracing tracing, Duration patience) {
  os::Launch launch{.command = shell,
                    .variables = with_basic_variables(std::move(variables)),
                    .folder = shell_folder(),
                    .patience = patience,
                    .end_mark = end_mark};
  launch.variables["PYTHONDONTWRITEBYTECODE"] = "1";
  if (tracing == Tracing::On) {
    // On a descriptor of its own, bash's trace is not lost where a script silences its errors. It must be
    // none that a script would open, or the trace and the secrets in it would go into that script's file.
    if (contains(paths::name(shell[0]), "bash"))
      launch.command.insert(launch.command.begin(), {shell[0], "--norc", "-c",
                                                     R"(exec 173>&1; BASH_XTRACEFD=173 exec "$@")", "bash"});
    launch.variables["fish_trace"] = "1";
    launch.output_limit = size_t{64} << 20;
  }
  return os::run(launch);
}

Result<StringMap> variables_in(const os::Exit& exit, const std::string& shell) {
  const std::string dump = after(exit.output, start_mark);
  if (contains(dump, end_mark)) {
    StringMap all;
    for (const std::string& each : split(before(dump, end_mark), '\0'))
      all[before(each, "=")] = after(each, "=");
    return relevant_variables(all);
  }
  if (exit.kind == os::ExitKind::NotStarted) return Error{msg("shell.not-started", {shell, exit.reason})};
  if (exit.kind == os::ExitKind::TimedOut) {
    return Error{msg("shell.hung", {shell, std::to_string(shell_patience.count())})};
  }
  if (exit.kind == os::ExitKind::Flooded) return Error{msg("shell.flooded", {shell})};
  if (exit.kind == os::ExitKind::Crashed) return Error{msg("shell.crashed", {shell, exit.reason})};
  return Error{msg("shell.silent", {shell})};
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
    if (has(Strings{"source", ".", "\\."}, words[i]))
      files.push_back(replace_all(replace_all(words[i + 1], "\"", ""), "'", ""));
  }
  return files;
}

Strings consult_traced_files(os::Disk& disk, const ShellTrace& trace) {
  const auto is_pattern = [](const std::string& path) { return contains(paths::name(path), "*"); };
  Strings scripts;
  for (const std::string& file : trace.sourced) {
    if (!is_pattern(file)) add_once(scripts, file);
    // It may have come from a loop over its folder, to which another could be added.
    const std::string name = paths::name(file);
    const std::string folder = paths::parent(file);
    const size_t dot = name.rfind('.');
    const std::string alike = is_pattern(file)                      ? name
                              : dot != std::string::npos && dot > 0 ? "*" + name.substr(dot)
                                                                    : "*";
    if (alike.ends_with("sh") || is_pattern(file) || folder.ends_with(".d")) disk.glob(folder, alike);
  }
  for (const std::string& path : trace.tested) {
    // Of one that exists, such as a history file, only its removal would matter, and it may change all the
    // time.
    if (is_pattern(path) || os::real_disk().stat(path).kind == os::FileKind::Absent)
      disk.glob(paths::parent(path), paths::name(path));
  }
  return scripts;
}

void note_mentions(Variables& variables, const std::string& file, const Strings& lines) {
  for (const std::string& variable : loading_variables()) {
    Strings mentioning = lines;
    std::erase_if(mentioning, [&](const std::string& line) { return !mentions(line, variable); });
    if (!mentioning.empty()) variables.set_in[variable][file] = digest(join(mentioning, "\n"));
  }
}

}  // namespace gpuvigil
