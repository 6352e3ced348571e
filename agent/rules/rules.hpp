#pragma once

#include "model/verdict.hpp"

namespace gpuvigil {

/// Applies every rule. A pure function: the same snapshot always gives the same verdict.
Verdict judge(const Snapshot& snapshot);

/// Stands in for the findings of a scan that did not finish.
Finding scan_failure(const Environment& environment, const Message& error);

}  // namespace gpuvigil
