#pragma once

#include "change/receipt.hpp"
#include "model/change.hpp"

namespace gpuvigil {

/// The receipt's own changes of packages, as an undo would make them.
std::vector<Change> changes_back(const Receipt& receipt, const Snapshot& now);
/// Why the undo would destroy something, or cannot be made; empty if there is no reason.
Message objection_to_undo(const Receipt& receipt, const Snapshot& now);

}  // namespace gpuvigil
