#pragma once

#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// The version of the NumPy that an import would find, from its own files where they say; else empty.
std::string numpy_version(os::Disk& disk, const Snapshot& snapshot);

/// Reads the binaries of every package, and gives the packages that use NumPy's C interface.
std::vector<NumpyUse> numpy_uses(os::Disk& disk, const Snapshot& snapshot);

}  // namespace gpuvigil
