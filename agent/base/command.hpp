#pragma once

#include <string>

#include "base/text.hpp"

namespace gpuvigil {

/// A program and its arguments.
using Command = Strings;

enum class Shell { Posix, PowerShell, Cmd };

/// Something as it is typed into each shell.
struct ShellText {
  std::string posix;
  std::string powershell;
  std::string cmd;

  const std::string& in(Shell shell) const {
    return shell == Shell::Posix ? posix : shell == Shell::Cmd ? cmd : powershell;
  }
};

/// The shell that this process writes commands for. Posix until it is set, before any thread starts.
Shell user_shell();
void set_user_shell(Shell shell);

/// One word of a command, quoted if it needs to be. The Posix form suits fish as well.
std::string shell_quote(const std::string& word, Shell shell = Shell::Posix);
/// A line that can be pasted into the shell.
std::string shell_line(const Command& command, Shell shell = user_shell());
ShellText shell_text(const Command& command);
/// Several lines as one that stops at the first failure.
ShellText chained(const std::vector<ShellText>& lines);

/// A string in PowerShell's language.
std::string powershell_string(std::string text);
/// One argument of a Windows command line, quoted as programs take theirs apart.
std::string windows_argument(const std::string& word);

}  // namespace gpuvigil
