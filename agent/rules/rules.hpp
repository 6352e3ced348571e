#pragma once

#include "model/finding.hpp"

namespace gpuvigil {

/// Applies every rule. A pure function: the same snapshot always gives the same verdict.
Verdict judge(const Snapshot& snapshot);

/// Every code that a rule can give. Each has a section in docs/findings.md.
const Strings& finding_codes();

}  // namespace gpuvigil
