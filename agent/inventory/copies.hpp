#pragma once

#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// The components that some framework asks for and cannot load, and those that they bring in.
Strings wanted_components(const Snapshot& snapshot);

/// The folders that hold NVIDIA libraries, from a bounded search of the home folder, /opt,
/// /usr/local and the environment's neighbours.
Strings search_for_library_folders(os::Disk& disk, const Snapshot& snapshot, const std::string& home);

/// Every sound copy of the wanted components, in any version: in the environment, the toolkits, the
/// folders that are searched, and `more_folders`. The nearest come first.
std::vector<Copy> find_copies(os::Disk& disk, const Snapshot& snapshot, const Strings& more_folders);

}  // namespace gpuvigil
