#pragma once

#include <string>
#include <vector>

#include "history/database.hpp"
#include "model/finding.hpp"
#include "model/incident.hpp"

namespace gpuvigil {

/// One scan, ready to be written.
struct Entry {
  const Snapshot& snapshot;
  const Verdict& verdict;
  std::vector<Finding> findings;  ///< From `advance`.
  std::vector<Change> changes;    ///< Since the scan before.
  Time at;
  /// When the change behind this scan was noticed. A regression joins an incident with the same
  /// cause that was opened since then, in whatever environment.
  Time since;
};

struct Recorded {
  std::vector<Finding> findings;  ///< Now with their incidents.
  std::vector<std::int64_t> opened;
  std::vector<std::int64_t> resolved;
};

/// Writes the history, each call in one transaction. Any call may throw DatabaseError.
class Journal {
 public:
  explicit Journal(Database& database) : database_(database) {}

  Recorded record(Entry entry);
  /// Closes the incidents of an environment that no longer exists. Its baselines stay, so that a new
  /// one in the same place is compared with it.
  void record_gone(const std::string& environment, Time at);
  void set_watched(const Strings& environments);

 private:
  void save_events(EventKind kind, const std::vector<std::int64_t>& incidents, Time at);
  void save_scan(const std::string& environment, Time at, std::int64_t snapshot,
                 const std::vector<Change>& changes);
  void save_baselines(const Entry& entry, std::int64_t snapshot);
  std::int64_t incident_for(const Finding& finding, const Entry& entry, Recorded& recorded);
  std::vector<std::int64_t> close_findings(const std::string& environment, const std::vector<Finding>& still,
                                           Time at);

  Database& database_;
};

}  // namespace gpuvigil
