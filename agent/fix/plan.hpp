#pragma once

#include <vector>

#include "model/finding.hpp"

namespace gpuvigil {

/// Puts first, among each finding's fixes, the one that takes back its cause. Says of every fix whether
/// gpuvigil can run it, and what would undo it again.
void complete_fixes(std::vector<Finding>& findings, const Snapshot& snapshot);

/// One fix, and the findings that it is for.
struct Step {
  Fix fix;
  std::vector<Finding> findings;
};

/// A step for each problem, the worst first: its first fix that can be run, else its first.
std::vector<Step> plan_steps(const std::vector<Finding>& findings);

}  // namespace gpuvigil
