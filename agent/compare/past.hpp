#pragma once

#include <array>
#include <memory>

#include "model/finding.hpp"

namespace gpuvigil {

/// A scan that later ones are compared with.
struct Baseline {
  std::shared_ptr<const Snapshot> snapshot;
  Time at;
  std::int64_t id = 0;  ///< Of the stored snapshot.
};

/// What a scan can answer, spelled as the history stores it.
struct Question {
  std::string kind;
  std::string subject;

  static Question passes(const Check& check);
  static Question works(const std::string& statement) { return {"target", statement}; }
  static Question is_installed(const std::string& package) { return {"", package}; }
  bool is_of_target() const { return *this == works(subject); }
  bool is_of_package() const { return *this == is_installed(subject); }
  auto operator<=>(const Question&) const = default;
};

/// What is remembered of the scans of one depth.
struct Baselines {
  std::optional<Baseline> last;
  Strings known_codes;  ///< Those that the rules had then. A new rule has no baseline.
  /// For each question to which the last scan is no baseline: the scan that is, if there is one.
  std::map<Question, std::optional<Baseline>> held;

  /// The last scan in which the check was made, the target worked, or the package was there. Null for none.
  const Baseline* of(const Question& question) const;
};

/// What is remembered of an environment from one scan to the next.
struct Past {
  std::vector<Finding> findings;
  /// The findings whose package or environment was deleted, in case it comes back with the same fault.
  std::vector<Finding> dormant;
  std::array<Baselines, 3> baselines;

  const Baselines& at(Depth depth) const { return baselines.at(static_cast<size_t>(depth)); }
  /// The last scan that reached the depth, or null.
  const Baseline* last(Depth depth) const { return at(depth).last ? &*at(depth).last : nullptr; }
};

struct Comparison;

/// The baselines of one depth after a scan that reached it.
Baselines next_baselines(Depth depth, const Baselines& before, const Baseline& scan, const Comparison& seen);

/// Whether another package now provides the framework that `package` did, as tensorflow does
/// tensorflow-cpu's.
bool is_replaced(const std::string& package, const Baselines& baselines, const Snapshot& now);

/// The last sweep, with the targets that it lacked as they were when they last worked.
Sweep remembered_sweep(const Baselines& runs);
/// The targets as the last sweep left them. If something has changed since, none counts as tried.
Sweep standing_sweep(const Baseline* last_run, const Snapshot& snapshot);

}  // namespace gpuvigil
