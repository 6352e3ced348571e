#pragma once

#include <string>

#include "base/command.hpp"
#include "inventory/shell_trace.hpp"
#include "messages/result.hpp"
#include "model/snapshot.hpp"
#include "os/disk.hpp"
#include "os/process.hpp"

/// What sampling a terminal and sampling an activation have in common.
namespace gpuvigil {

/// A command, valid in any shell, that prints its variables for `variables_in`.
std::string variable_dump_command();

/// What that command prints, for this process. cmd has no such command, and runs gpuvigil instead.
std::string variable_dump();

constexpr std::chrono::seconds shell_patience(15);

enum class Tracing { Off, On };

/// Runs a shell that ends in that command, in the home folder.
os::Exit run_shell(const Command& shell, StringMap variables, Tracing tracing = Tracing::Off,
                   Duration patience = shell_patience);
/// The relevant variables that it printed.
Result<StringMap> variables_in(const os::Exit& exit, const std::string& shell);
/// The folder in which `run_shell` starts.
std::string shell_folder();

/// The lines of a shell script, without blank ones and comments.
Strings script_lines(const std::string& text);

/// The words that follow `source` or `.` on a line, as written but without quotes.
Strings sourced_by(const std::string& line);

/// Consults, through `disk`, the files on which the traced start of a shell depended, and gives its scripts.
Strings consult_traced_files(os::Disk& disk, const ShellTrace& trace);

/// Notes in `variables` which of the loading variables the script mentions.
void note_mentions(Variables& variables, const std::string& file, const Strings& lines);

}  // namespace gpuvigil
