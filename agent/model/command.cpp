#include "model/command.hpp"

#include <cctype>

namespace gpuvigil {
namespace {

Shell chosen_shell = Shell::Posix;
constexpr std::string_view path_so_far = "PATH=%PATH%;";

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Whether the word has only letters, digits and those characters.
bool is_plain(const std::string& word, std::string_view also) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    return !is_ascii(c) || std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(also, {&c, 1});
  });
}

std::string for_posix(const std::string& word) {
  if (is_plain(word, "_-+=.,/:@") && word[0] != '=') return word;
  std::string quoted = "'";
  for (const char c : word) {
    // Between single quotes fish gives a backslash a meaning, so it goes outside like a quote does.
    if (c == '\'' || c == '\\') {
      quoted.append("'\\").append(1, c).append("'");
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

std::string for_powershell(const std::string& word) {
  // It splits "-3.10" at the dot, and reads "3.10" as a number.
  const bool misread = !word.empty() && contains("-+.0123456789", word.substr(0, 1)) &&
                       (word[0] != '-' || word == "--" || !is_plain(word, "-"));
  const bool plain = is_plain(word, "_-+=./:\\") && std::ranges::all_of(word, is_ascii) && !misread;
  return plain ? word : powershell_string(word);
}

/// Between double quotes, as programs take their command lines apart.
std::string double_quoted(const std::string& word, std::string_view quote) {
  std::string quoted = "\"";
  size_t backslashes = 0;  // They only need doubling before a quote.
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c == '"' ? quote : std::string_view(&c, 1);
  }
  return quoted.append(backslashes, '\\') + "\"";
}

/// cmd expands %NAME% even between quotes, so a percent sign is escaped outside them.
std::string for_cmd(const std::string& word) {
  if (is_plain(word, "_-+=./:\\") && std::ranges::all_of(word, is_ascii)) return word;
  Strings pieces = word.empty() ? Strings{""} : split(word, '%');
  for (std::string& piece : pieces) piece = double_quoted(piece, "\"\"");
  return join(pieces, "^%");
}

std::string quoted_words(const Strings& words, Shell shell) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word, shell));
  return join(quoted, " ");
}

std::string builtin_for_cmd(const Strings& words) {
  if (words[0] == "set") return "set \"" + words[1] + "\"";
  // Its own commands end a word at an equals sign, and take a slash for an option.
  Strings quoted = words;
  for (std::string& word : quoted) {
    if (&word == quoted.data() || word.starts_with('/')) continue;
    word = is_plain(word, "_-.:\\") ? word : "\"" + replace_all(word, "%", "\"^%\"") + "\"";
  }
  return join(quoted, " ");
}

std::string builtin_for_powershell(const Strings& words) {
  const std::string last = for_powershell(words.back());
  const std::string other = for_powershell(words[words.size() - 2]);
  if (words[0] == "copy") return "Copy-Item -LiteralPath " + other + " -Destination " + last;
  if (words[0] == "ren") return "Rename-Item -LiteralPath " + other + " -NewName " + last;
  if (words[0] == "rmdir") return "Remove-Item -Recurse -Force -LiteralPath " + last;
  if (words[1].starts_with(path_so_far))
    return "$env:PATH += " + powershell_string(";" + after(words[1], ";"));
  const std::string value = after(words[1], "=");
  return "$env:" + before(words[1], "=") + " = " + (value.empty() ? "$null" : powershell_string(value));
}

}  // namespace

Shell user_shell() { return chosen_shell; }
void set_user_shell(Shell shell) { chosen_shell = shell; }

std::string shell_quote(const std::string& word, Shell shell) {
  return shell == Shell::Posix ? for_posix(word) : shell == Shell::Cmd ? for_cmd(word) : for_powershell(word);
}

std::string shell_line(const Command& command, Shell shell) {
  if (command.size() >= 3 && command[0] == "sh" && command[1] == "-c") return command[2];
  if (command.size() > 3 && command[0] == "cmd" && command[1] == "/c") {
    const Strings words(command.begin() + 2, command.end());
    return shell == Shell::Cmd ? builtin_for_cmd(words) : builtin_for_powershell(words);
  }
  const std::string line = quoted_words(command, shell);
  return shell == Shell::PowerShell && line.starts_with('\'') ? "& " + line : line;
}

std::string shell_line(const std::vector<Command>& commands, Shell shell) {
  Strings lines;
  for (const Command& command : commands) lines.push_back(shell_line(command, shell));
  if (shell != Shell::PowerShell || lines.empty()) return join(lines, " && ");
  // The PowerShell that comes with Windows has no &&.
  std::string line = join(lines, "; if ($?) { ");
  for (size_t i = 1; i < lines.size(); ++i) line += " }";
  return line;
}

/// PowerShell takes the typographic single quotes for quotes too.
std::string powershell_string(std::string text) {
  for (const std::string quote : {"'", "‘", "’", "‚", "‛"}) text = replace_all(text, quote, quote + quote);
  return "'" + text + "'";
}

std::string windows_argument(const std::string& word) {
  const bool plain = !word.empty() && word.find_first_of(" \t\n\"") == std::string::npos;
  return plain ? word : double_quoted(word, "\\\"");
}

Command append_line(const std::string& file, const std::string& line) {
  // The first newline ends a last line that was left open.
  return {"sh", "-c", R"(printf "\n%s\n" )" + shell_quote(line) + " >> " + shell_quote(file), file};
}

Command copy_file_command(const std::string& from, const std::string& to) {
  return {"cmd", "/c", "copy", "/Y", from, to};
}

Command rename_file_command(const std::string& path, const std::string& new_name) {
  return {"cmd", "/c", "ren", path, new_name};
}

Command remove_folder_command(const std::string& path) { return {"cmd", "/c", "rmdir", "/S", "/Q", path}; }

Command set_here_command(const std::string& variable, const std::string& value) {
  return {"cmd", "/c", "set", variable + "=" + value};
}

Command extend_path_here_command(const Strings& folders) {
  return {"cmd", "/c", "set", std::string(path_so_far) + join(folders, ";")};
}

}  // namespace gpuvigil
