#pragma once

#include <string>

#include "model/text.hpp"

namespace gpuvigil {

/// A program and its arguments. What only a shell can do is written as `sh -c LINE`, or on Windows as
/// `cmd /c VERB ...` with one of the verbs below. If LINE writes to a file or folder, that follows it as $0,
/// and after it the patterns of the files that it links there.
using Command = Strings;

enum class Shell { Posix, PowerShell, Cmd };

/// Where folders are added to a search path.
enum class Place { First, Last };

/// The shell that this process writes commands for. Posix until it is set, before any thread starts.
Shell user_shell();
void set_user_shell(Shell shell);

/// One word of a command, quoted if it needs to be. The Posix form suits fish as well.
std::string shell_quote(const std::string& word, Shell shell = Shell::Posix);
/// A line that can be pasted into the shell.
std::string shell_line(const Command& command, Shell shell = user_shell());
/// Several commands as one line that stops at the first failure.
std::string shell_line(const std::vector<Command>& commands, Shell shell = user_shell());

/// A string in PowerShell's language.
std::string powershell_string(std::string text);
/// One argument of a Windows command line, quoted as programs take theirs apart.
std::string windows_argument(const std::string& word);

/// For Linux: adds `line` to the end of `file`.
Command append_line(const std::string& file, const std::string& line);

// For Windows.
Command copy_file_command(const std::string& from, const std::string& to);
Command rename_file_command(const std::string& path, const std::string& new_name);
Command remove_folder_command(const std::string& path);
/// Sets a variable in the terminal that it is pasted into or, with no value, unsets it.
Command set_here_command(const std::string& variable, const std::string& value);
/// Adds folders to the end of that terminal's PATH.
Command extend_path_here_command(const Strings& folders);

}  // namespace gpuvigil
