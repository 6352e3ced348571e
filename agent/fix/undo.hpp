#pragma once

#include <vector>

#include "model/finding.hpp"

namespace gpuvigil {

/// Puts first, among each finding's fixes, one that takes back the changes it is blamed on, where
/// they can be taken back by a command.
void add_undo_fixes(std::vector<Finding>& findings, const Snapshot& snapshot);

}  // namespace gpuvigil
