#include "base/command.hpp"

#include <cctype>

namespace gpuvigil {
namespace {

Shell chosen_shell = Shell::Posix;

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

}  // namespace

Shell user_shell() { return chosen_shell; }
void set_user_shell(Shell shell) { chosen_shell = shell; }

std::string shell_quote(const std::string& word, Shell shell) {
  return shell == Shell::Posix ? for_posix(word) : shell == Shell::Cmd ? for_cmd(word) : for_powershell(word);
}

std::string shell_line(const Command& command, Shell shell) {
  const std::string line = quoted_words(command, shell);
  return shell == Shell::PowerShell && line.starts_with('\'') ? "& " + line : line;
}

ShellText shell_text(const Command& command) {
  return {shell_line(command, Shell::Posix), shell_line(command, Shell::PowerShell),
          shell_line(command, Shell::Cmd)};
}

ShellText chained(const std::vector<ShellText>& lines) {
  const auto joined = [&](Shell shell, std::string_view separator) {
    Strings parts;
    for (const ShellText& line : lines) parts.push_back(line.in(shell));
    return join(parts, separator);
  };
  // The PowerShell that comes with Windows has no &&.
  ShellText text{joined(Shell::Posix, " && "), joined(Shell::PowerShell, "; if ($?) { "),
                 joined(Shell::Cmd, " && ")};
  for (size_t i = 1; i < lines.size(); ++i) text.powershell += " }";
  return text;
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

}  // namespace gpuvigil
