#pragma once

#include <vector>

#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// What a change has done, as told by one of the findings after it.
enum class Effect {
  Broke,     ///< A new problem in what had worked.
  Revealed,  ///< A new problem in what had failed in another way.
  Noted,     ///< Anything else that is new.
};

/// What a change does to an environment, from a scan at depth `run` before it and one after.
struct Assessment {
  std::vector<Change> changes;      ///< Those of packages.
  std::vector<Finding> findings;    ///< All that hold afterwards.
  std::map<Check, Effect> effects;  ///< For those that are new.
  Strings unchecked;                ///< The targets that had worked, and of which nothing is known now.
  Message doubt;                    ///< Why not, for the first of those.
  bool is_inconclusive = false;     ///< A check that could be made before could not be made after.

  std::vector<Finding> with(Effect effect) const;
  bool is_harmless() const { return with(Effect::Broke).empty() && unchecked.empty() && !is_inconclusive; }
};

Assessment assess(const Snapshot& before, Snapshot after, Time now);
/// Why the change is not known to be harmless; empty if it is.
Message harm_in(const Assessment& assessment);
/// The same, leaving out what the user has seen in the rehearsal `accepted`.
Message harm_beyond(const Assessment& accepted, Assessment seen);

/// Why the change does not count as having mended the fault; empty if it does. Removing what failed mends
/// nothing, unless it came with the blamed change or is `removable`.
Message why_not_mended(const Finding& fault, const Snapshot& before, const Snapshot& after,
                       const Assessment& assessment, const Strings& removable = {});

}  // namespace gpuvigil
