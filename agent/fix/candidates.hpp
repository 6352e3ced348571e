#pragma once

#include "fix/search.hpp"

namespace gpuvigil {

/// A change that mends the fault. The candidates are, in this order: the least part of the blamed change, the
/// finding's own fixes, and other releases of the packages concerned. Each can be run.
Goal mending(const Finding& fault, const Snapshot& snapshot);

}  // namespace gpuvigil
