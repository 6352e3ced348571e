#pragma once

#include <vector>

#include "model/action.hpp"
#include "model/change.hpp"
#include "model/snapshot.hpp"

/// Putting an environment's packages back as they were.
namespace gpuvigil {

/// The changes of packages between two snapshots, without those that were only installed again.
std::vector<Change> package_changes(const Snapshot& before, const Snapshot& after);

/// The actions that take back `changes`, and touch no other package.
Actions restoring_actions(const std::vector<Change>& changes, const Snapshot& before, const Snapshot& now);

}  // namespace gpuvigil
