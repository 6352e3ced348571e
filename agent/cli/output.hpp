#pragma once

#include <string>

#include "model/report.hpp"

namespace gpuvigil {

enum class Style { Plain, Bold, Dim, Red, Yellow, Green };

/// Without control characters, which a folder's name could use to take over the terminal.
std::string printable(const std::string& text);

/// Prints one line. It has colour only on a terminal, and not under NO_COLOR.
void print(const std::string& line = {}, Style style = Style::Plain);

/// Shows a command that is about to be run.
/// Prints a document that is JSON already.
void print_json(const std::string& json);

/// Asks, and reads a line. Only a yes is one.
bool user_agrees(const std::string& question);

/// `text`, with spaces up to `width`.
std::string padded(const std::string& text, size_t width);

/// While it lives, a terminal shows its text on a line that is wiped afterwards. One that is made during the
/// life of another adds to that one's text.
class Progress {
 public:
  explicit Progress(const std::string& text);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  size_t length_before_;
};

enum class Detail { Problems, Everything };

std::string describe_machine(const MachineReport& machine);
std::string describe_environment(const EnvironmentReport& environment, const std::string& name);

/// What it shares with the finding that was printed `above` it is not said again.
void print_finding(const Finding& finding, Detail detail, const Finding* above = nullptr);
/// The command, whether it is known to work, and its caveats.
void print_commands(const Fix& fix, const Finding& finding);

/// Its state and, if that is unknown, what to do.
void print_host_heading(const HostReport& host);
/// One line for each healthy environment, and detail only for problems.
void print_report(const Report& report, Detail detail);

}  // namespace gpuvigil
