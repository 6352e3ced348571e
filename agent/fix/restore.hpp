#pragma once

#include <vector>

#include "model/change.hpp"
#include "model/command.hpp"
#include "model/snapshot.hpp"
#include "os/disk.hpp"

/// Putting an environment's packages back as they were.
namespace gpuvigil {

/// For each package that did not come from an index, the address that it was installed from.
StringMap origins_of(os::Disk& disk, const Snapshot& snapshot);

/// The changes of packages between two snapshots, without those that were only installed again.
std::vector<Change> package_changes(const Snapshot& before, const Snapshot& after);

/// The commands that take back `changes`, and touch no other package.
std::vector<Command> restoring_commands(const std::vector<Change>& changes, const Snapshot& before,
                                        const StringMap& origins, const Snapshot& now);

}  // namespace gpuvigil
