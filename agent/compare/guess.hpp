#pragma once

#include "model/incident.hpp"

namespace gpuvigil {

/// Causes for what is not known to have worked before.

/// From the times at which the packages were installed.
std::optional<Cause> guess_from_installs(const Finding& finding, const Snapshot& snapshot);

/// The latest recorded change of a package that the failure points to.
std::optional<Cause> guess_from_events(const Failure& failure, const Snapshot& snapshot,
                                       const std::vector<Event>& events);

}  // namespace gpuvigil
