#pragma once

#include <vector>

#include "model/change.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// What differs between two snapshots of one environment: causes first, libraries (their effects) last.
std::vector<Change> diff(const Snapshot& before, const Snapshot& after);

}  // namespace gpuvigil
