#pragma once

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

}  // namespace gpuvigil
