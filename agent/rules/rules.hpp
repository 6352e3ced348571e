#pragma once

#include "model/verdict.hpp"

namespace gpuvigil {

/// Applies every rule. A pure function: the same snapshot always gives the same verdict.
Verdict judge(const Snapshot& snapshot);

/// With no history, an import that fails may or may not be an install's doing. This marks as inconclusive
/// those that the user wants: the project's, and those of a package that is not there only to serve another.
void leave_failures_open(std::vector<Finding>& findings, const Snapshot& snapshot);

/// Stands in for the findings of a scan that did not finish.
Finding scan_failure(const Environment& environment, const Message& error);

}  // namespace gpuvigil
