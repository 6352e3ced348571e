#pragma once

#include "model/finding.hpp"

namespace gpuvigil {

/// Applies every rule. A pure function: the same snapshot always gives the same verdict.
Verdict judge(const Snapshot& snapshot);

/// Every code that a rule can give. Each has a section in docs/findings.md.
const Strings& finding_codes();

/// Stands in for the findings of a scan that did not finish.
Finding scan_failure(const Environment& environment, const Message& error);

}  // namespace gpuvigil
