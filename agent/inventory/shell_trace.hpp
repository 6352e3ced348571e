#pragma once

#include "base/text.hpp"

namespace gpuvigil {

/// What a shell said that it did, when it was asked to trace its commands: bash, zsh, fish, tcsh or a plain
/// sh. The words of a trace have been expanded, so no variable, glob or loop has to be understood.
struct ShellTrace {
  Strings sourced;     ///< The scripts that it read, or tried to.
  Strings tested;      ///< The paths whose existence it tested.
  StringMap assigned;  ///< The last value given to each variable, where the shell shows it as NAME=VALUE.
  bool reaches_exec = false;  ///< Otherwise it did not finish, or a script turned the trace off.
};

/// `folder` is where the shell started.
ShellTrace read_trace(std::string_view output, const std::string& folder);

}  // namespace gpuvigil
