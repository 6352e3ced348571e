#pragma once

#include "cli/cli.hpp"
#include "cli/commands.hpp"

/// The table of commands and their options.
namespace gpuvigil {

constexpr int bad_usage = 2;

/// Runs the command that the words name, or prints its help.
Exit run_command(const Strings& words, Face face);

/// What a shell may offer after these words, for the one that the user has begun.
Strings completions(const Strings& typed, const std::string& begun);

}  // namespace gpuvigil
