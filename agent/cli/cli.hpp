#pragma once

namespace gpuvigil {

/// Runs the command that the arguments name, and gives the exit status.
int run_command_line(int count, char** arguments);

}  // namespace gpuvigil
