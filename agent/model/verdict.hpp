#pragma once

#include <set>

#include "model/finding.hpp"

namespace gpuvigil {

/// How one check came out in one scan.
enum class Outcome {
  Passed,
  Failed,
  Refuted,     ///< A rule predicted a fault, and the `run` probe saw that there is none.
  NotChecked,  ///< The scan can neither raise the finding nor resolve it.
  SubjectGone,
};

/// What the rules make of one snapshot. A check has passed unless something here says otherwise.
struct Verdict {
  std::vector<Finding> findings;
  std::set<Check> skipped;  ///< The checks that could not be made.

  void skip(const std::vector<Code>& codes, const std::string& subject);
};

/// Whether the snapshot has what the check is about.
bool has_subject(const Snapshot& snapshot, const Check& check);

/// How the check that once gave `finding` came out in the scan of this snapshot and verdict.
Outcome outcome_of(const Finding& finding, const Snapshot& snapshot, const Verdict& verdict);

}  // namespace gpuvigil
