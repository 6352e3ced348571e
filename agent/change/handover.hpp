#pragma once

#include "examine/environment_view.hpp"
#include "fix/search.hpp"
#include "model/json.hpp"

/// Only the agent writes the history. A command that has seen or done something leaves a file for it, which
/// it reads at once, or when it is next started.
namespace gpuvigil {

/// A scan that a command has made.
struct HandedScan {
  Snapshot snapshot;
  std::int64_t began_ms = 0;
  std::int64_t at_ms = 0;
  SweepMemory memory;
};

struct Handover {
  std::vector<HandedScan> scans;    ///< Of one environment, the oldest first. Never empty.
  Act act = Act::Change;            ///< What the command did before the last of them, if anything.
  std::int64_t since_ms = 0;        ///< When it began to.
  Json rehearsals = Json::array();  ///< How the search for each fault's fix came out in that state.
};

HandedScan scan_of(const EnvironmentView& view);
/// Whether an agent keeps a history of the environment.
bool is_handed_over(const Folders& folders, const std::string& environment);
void hand_over(const Folders& folders, const Handover& handover);
/// The oldest first. Their files are removed.
std::vector<Handover> take_handovers(const Folders& folders);

/// The outcome of a search, as `fix --json` and the API give it. `offer` is null if nothing passed.
Json rehearsal_as_json(const Offer* offer, const std::vector<FailedFix>& failures);
void hand_over_rehearsal(const Folders& folders, const EnvironmentView& view,
                         const std::vector<Finding>& faults, const Offer* offer,
                         const std::vector<FailedFix>& failures);

}  // namespace gpuvigil
