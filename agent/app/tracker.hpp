#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/announcement.hpp"
#include "history/history.hpp"
#include "history/writer.hpp"
#include "model/report.hpp"

namespace gpuvigil {

/// Takes each scan through the rules and into the history, and gathers what there is to announce.
class Tracker {
 public:
  explicit Tracker(Database& database) : database_(database) {}

  struct Taken {
    std::vector<Finding> findings;
    bool needs_run = false;  ///< Something changed since the `run` probe last saw the environment.
    bool has_changed = false;
    bool packages_changed = false;
    bool has_new_inputs = false;  ///< Its targets rest on other files than in the last scan.
    TargetCounts targets;
  };

  /// Whether packages were removed since the last scan, and none installed.
  bool only_lost_packages(const Snapshot& snapshot) const;
  Taken take(const Snapshot& snapshot, Time since, Time now, Witnessed witnessed = Witnessed::Yes);
  void take_gone(const std::string& environment, Time now);
  /// Has an open incident announced once more.
  void announce_again(std::int64_t incident) { add_once(opened_, incident); }

  bool has_incident_news() const { return !opened_.empty() || !resolved_.empty(); }
  /// Each incident that was opened or resolved since the last call, once.
  std::vector<Announcement> incident_news();
  /// The updates of the GPU stack that did no harm. To be asked when no scan is pending.
  std::optional<Announcement> healthy_news();

 private:
  News recovery_of(const Incident& incident) const;

  Database& database_;
  std::vector<std::int64_t> opened_;
  std::map<std::int64_t, std::vector<Change>> resolved_;
  std::map<std::string, std::vector<Change>> harmless_;
};

}  // namespace gpuvigil
