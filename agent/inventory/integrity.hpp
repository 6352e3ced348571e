#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Compares each package's binaries and top-level modules with its RECORD, and the CUDA libraries and
/// frameworks of conda with conda-meta. Fills in the snapshot's lost and shared files.
void check_integrity(os::Disk& disk, Snapshot& snapshot);

/// Whether a module that the package's record lists is gone, or the record itself. Too slow for all packages.
bool lacks_files(os::Disk& disk, const Package& package);

}  // namespace gpuvigil
