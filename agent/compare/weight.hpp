#pragma once

#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// The changes in the order in which they matter: those that a finding blames, the frameworks, what is no
/// package, and then the other packages by how far each has moved. Libraries come last, since they only
/// follow the others.
std::vector<Change> by_weight(std::vector<Change> changes, const Snapshot& after,
                              const std::vector<Finding>& findings);

}  // namespace gpuvigil
