#pragma once

#include <string>

#include "model/command.hpp"
#include "model/result.hpp"
#include "model/snapshot.hpp"
#include "os/disk.hpp"

/// What sampling a terminal and sampling an activation have in common.
namespace gpuvigil {

/// A command, valid in any shell, that prints its variables for `capture_variables`.
std::string variable_dump_command();

/// What that command prints, for this process. cmd has no such command, and runs gpuvigil instead.
std::string variable_dump();

/// Runs a shell that ends in that command, and gives the relevant variables.
Result<StringMap> capture_variables(const Command& shell, StringMap variables);

/// The lines of a shell script, without blank ones and comments.
Strings script_lines(const std::string& text);

/// The words that follow `source` or `.` on a line, as written but without quotes.
Strings sourced_by(const std::string& line);

/// Notes in `variables` which of the loading variables the script mentions.
void note_mentions(Variables& variables, const std::string& file, const Strings& lines);

}  // namespace gpuvigil
