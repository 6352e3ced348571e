#pragma once

#include "installers/adapter.hpp"
#include "model/action.hpp"
#include "model/snapshot.hpp"

/// The arguments that pip and uv have in common.
namespace gpuvigil {

/// The package that an action is about first, if it is installed and the action is to change it in its place.
const Package* first_package(const Snapshot& snapshot, const InstallPackages& action);

/// Overrides the distribution's guard, but only where the user has already done so for this package.
Strings guard_option(const Snapshot& snapshot, const Package* package);

/// What follows `install`.
Strings install_arguments(const Snapshot& snapshot, const InstallPackages& action);

/// Whether a wheel's installer put the package into this environment, and not into one that it can also see.
bool is_own_wheel(const Snapshot& snapshot, const Package& package);
/// The lines of a requirements file for those packages.
Strings requirement_lines(const Snapshot& snapshot);
/// One file of constraints, for pip and uv alike. Nothing if its path has a space, at which both would split
/// it.
std::optional<Pinning> constraints_for(const Snapshot& snapshot);
std::string pins_file(const Snapshot& snapshot);
/// Whether the program is the script through which an environment gives uv its pins.
bool is_pinning_script(os::Disk& disk, const std::string& program);

}  // namespace gpuvigil
