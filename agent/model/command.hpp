#pragma once

#include <string>

#include "model/text.hpp"

namespace gpuvigil {

/// A program and its arguments.
using Command = Strings;

/// One word of a shell command, quoted if it needs to be, for POSIX shells and fish alike.
std::string shell_quote(const std::string& word);
/// A line that can be pasted into a shell.
std::string shell_line(const Command& command);
/// Several commands as one line that stops at the first failure.
std::string shell_line(const std::vector<Command>& commands);
/// A command that adds `line` to the end of `file`.
Command append_line(const std::string& file, const std::string& line);

}  // namespace gpuvigil
