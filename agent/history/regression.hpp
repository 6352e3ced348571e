#pragma once

#include <array>
#include <map>
#include <optional>

#include <memory>
#include "model/verdict.hpp"

namespace gpuvigil {

/// A scan that later ones are compared with.
struct Baseline {
  std::shared_ptr<const Snapshot> snapshot;
  Time at;
  std::int64_t id = 0;  ///< Of the stored snapshot.
};

/// What is remembered of the scans of one depth.
struct Baselines {
  std::optional<Baseline> last;
  Strings known_codes;  ///< Those that the rules had then. A new rule has no baseline.
  /// For the checks that the last scan left out: the scan that last made each, if one ever did.
  std::map<Check, std::optional<Baseline>> skipped;
  /// For the frameworks, and the packages with findings, that were removed: the last scan that had each.
  std::map<std::string, Baseline> removed;
  /// For the targets that failed, were not tried or were absent in the last scan: the last in which each did
  /// work.
  std::map<std::string, Baseline> worked;

  /// The last scan or, if the subject has been removed, the last that had it. Null before the first.
  const Baseline* with(const std::string& subject) const;
  /// The scan in which the check was last made; null if it never was.
  const Baseline* of(const Check& check) const;
  /// The last scan in which the target worked; null if there is none.
  const Baseline* where_worked(const std::string& statement) const;
};

/// What is remembered of an environment from one scan to the next.
struct Past {
  std::vector<Finding> findings;
  /// The findings whose package or environment was deleted, in case it comes back with the same fault.
  std::vector<Finding> dormant;
  std::array<Baselines, 3> baselines;

  const Baselines& at(Depth depth) const { return baselines.at(static_cast<size_t>(depth)); }
};

struct Advance {
  /// With `regression` and `cause` filled in. Those that regressed just now have no incident yet.
  std::vector<Finding> findings;
  std::vector<Finding> dormant;
};

/// The findings that hold after a scan. Those that this scan could not judge are carried over.
Advance advance(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now);

/// What only a deeper scan can find holds until something has changed that it may depend on.
bool still_holds(const Finding& finding, const Past& past, const Snapshot& snapshot);

/// The last sweep, with the targets that it lacked as they were when they last worked.
Sweep remembered_sweep(const Baselines& runs);

/// The targets as the last sweep left them. If something has changed since, none counts as tried.
Sweep standing_sweep(const Baseline* last_run, const Snapshot& snapshot);

/// The baselines of one depth after a scan that reached it.
Baselines next_baselines(Depth depth, const Baselines& before, const Baseline& scan, const Verdict& verdict,
                         const Advance& advanced);

}  // namespace gpuvigil
