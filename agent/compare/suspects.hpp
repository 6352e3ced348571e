#pragma once

#include "model/finding.hpp"
#include "rules/parties.hpp"

namespace gpuvigil {

struct Suspects {
  std::vector<Change> likeliest;
  std::vector<Change> of_victim;  ///< If both sides have changed, only the old pair is known to work.
};

/// Those of the changes between the two states that the finding's error points to.
Suspects behind_failure(const Finding& finding, const std::vector<Change>& changes, const Snapshot& before,
                        const Snapshot& now);

/// Only for a finding with an error.
Parties parties_of(const Finding& finding, const Snapshot& snapshot);

}  // namespace gpuvigil
