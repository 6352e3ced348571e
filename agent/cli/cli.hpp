#pragma once

namespace gpuvigil {

/// The windowed program runs the agent unless it is told otherwise, and shows its errors in a dialog.
enum class Face { Console, Windowed };

/// Gives the exit status.
int run_command_line(int count, char** arguments, Face face);

}  // namespace gpuvigil
