#pragma once

#include <CLI/CLI.hpp>
#include <string>

/// The help, and the messages about bad usage.
namespace gpuvigil {

/// Call this before any command is added, since each inherits the form of its help.
void use_plain_help(CLI::App& app);
/// Ends the help of `app` and of all that is below it with examples. `command` is its name, such as "envs
/// add".
void add_examples(CLI::App& app, const std::string& command = {});
/// For a word that `app`, or the subcommand of it that was named, does not know.
std::string suggestion_for(const CLI::App& app);

}  // namespace gpuvigil
