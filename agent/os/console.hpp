#pragma once

#include <string>
#include <string_view>

#include "base/command.hpp"

/// What passes between this process and whoever started it. All text is UTF-8.
namespace gpuvigil::os {

enum class Stream { Output, Error };

/// Call it first. Gives the arguments after the program's name.
Strings start_process(int count, char** arguments);
void write_text(Stream stream, std::string_view text);
/// Whether the stream is a terminal that shows colours.
bool is_terminal(Stream stream);
bool input_is_terminal();
/// Up to `limit` bytes of standard input, as they are.
std::string read_input(size_t limit);
/// A text in UTF-16, which is how Windows PowerShell saves output, without its byte-order mark.
std::string from_utf16(std::string_view bytes);
/// Shows a message to a user who has no terminal to read it in.
void alert(const std::string& text);
/// The shell that commands should be written for, going by what started this process.
Shell calling_shell();

}  // namespace gpuvigil::os
