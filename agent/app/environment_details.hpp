#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Where a library that is not found lies instead, or why the one that is found does not load.
Messages remarks_on(const Snapshot& snapshot, const Library& library);

/// The dashboard's view of one environment, as JSON. Only the scan's own process can make it, since the
/// loader's traces are not stored.
std::string environment_details(const Snapshot& snapshot, os::Disk& disk);

}  // namespace gpuvigil
