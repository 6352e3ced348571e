#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "installers/invocation.hpp"
#include "os/world.hpp"

namespace gpuvigil {

/// A process that may be changing packages or libraries.
struct RunningInstaller {
  int id = 0;
  std::string tool;
  Destinations targets;
  bool until_child = false;  ///< See InstallerWork.

  bool may_change(const std::string& folder) const;
};

/// Tells from its command line whether a process is an installer, and where it works. `context` is asked only
/// of the likely ones.
std::optional<RunningInstaller> as_installer(const os::ProcessInfo& process,
                                             const std::function<ProcessContext()>& context);

/// Looks through every process.
std::vector<RunningInstaller> running_installers(os::World& world);

}  // namespace gpuvigil
