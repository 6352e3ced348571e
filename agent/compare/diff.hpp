#pragma once

#include <vector>

#include "model/change.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// What differs between two snapshots of one environment: causes first, libraries (their effects) last.
std::vector<Change> diff(const Snapshot& before, const Snapshot& after);

/// What differs between any two snapshots. Between two environments, what differs only by lying in the
/// other's folder or by when it was installed is left out.
std::vector<Change> differences(const Snapshot& one, const Snapshot& other);

/// The changes of packages between two snapshots, without those that were only installed again.
std::vector<Change> package_changes(const Snapshot& before, const Snapshot& after);

}  // namespace gpuvigil
