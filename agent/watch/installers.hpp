#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "os/process.hpp"

namespace gpuvigil {

/// A process that may be changing packages or libraries.
struct RunningInstaller {
  int id = 0;
  Strings targets;           ///< Patterns of the folders it can change; empty if that is not known.
  bool until_child = false;  ///< Like `uv run`: it installs first, then starts the user's program.

  bool may_change(const std::string& folder) const;
};

/// What else can be learned about a process. Asked only of installers.
struct ProcessContext {
  StringMap variables;
  std::string folder;
};

/// Tells from its command line whether a process is an installer, and where it works.
std::optional<RunningInstaller> as_installer(const os::ProcessInfo& process,
                                             const std::function<ProcessContext()>& context);

/// Looks through every process.
std::vector<RunningInstaller> running_installers();

}  // namespace gpuvigil
