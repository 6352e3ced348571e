#pragma once

#include "compare/past.hpp"
#include "model/incident.hpp"
#include "model/verdict.hpp"

namespace gpuvigil {

/// What a scan means, given those before it.
struct Comparison {
  Verdict verdict;              ///< Of this scan alone.
  std::vector<Change> changes;  ///< Since the last scan.
  /// All that hold now, with their causes. Those that this scan could not judge are carried over.
  std::vector<Finding> findings;
  std::vector<Finding> dormant;
};

/// Says what broke, and which change did it. The history, `check`, `explain` and every rehearsal ask this.
Comparison compare(const Past& past, const Snapshot& snapshot, Verdict verdict, Time now);

/// Says whether a regression of the past has ended, and how.
Closure closure_of(const Check& check, const Past& past, const Snapshot& snapshot, const Comparison& seen);

/// The past in which `snapshot` is the only scan.
Past past_of(const Snapshot& snapshot, Time at);

/// What has changed since the last scan that reached the depth.
std::vector<Change> changes_since(const Past& past, Depth depth, const Snapshot& snapshot);

/// What only a deeper scan can find holds until something has changed that it may depend on.
bool still_holds(const Finding& finding, const Past& past, const Snapshot& snapshot);

}  // namespace gpuvigil
