#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Compares each package's binaries and top-level modules with its RECORD, and the CUDA libraries and
/// frameworks of conda with conda-meta. Fills in the snapshot's lost and shared files.
void check_integrity(os::Disk& disk, Snapshot& snapshot);

}  // namespace gpuvigil
