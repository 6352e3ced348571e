#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/finding.hpp"

namespace gpuvigil {

/// The last scan that reached a depth.
struct Baseline {
  Snapshot snapshot;
  Strings checked;  ///< The codes that it could have raised. A rule that is new is not among them.
  Time at;
};

/// What is remembered of an environment from one scan to the next.
struct Past {
  std::vector<Finding> findings;
  std::array<std::optional<Baseline>, 3> baselines;  ///< By depth.
};

/// The findings that hold after a scan, with `regression` and `cause` filled in. Those that regressed
/// just now have no incident yet. Findings that this scan could not judge are carried over.
std::vector<Finding> advance(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now);

}  // namespace gpuvigil
