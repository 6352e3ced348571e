#include "change/handover.hpp"

#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {

GPUVIGIL_DEFINE_JSON(HandedScan, snapshot, began_ms, at_ms, memory);
GPUVIGIL_DEFINE_JSON(Handover, scans, act, since_ms, rehearsals);

HandedScan scan_of(const EnvironmentView& view) {
  return {view.reference().snapshot, view.reference().began.time_since_epoch().count(),
          view.checkup().checked_at.time_since_epoch().count(), view.reference().memory};
}

bool is_handed_over(const Folders& folders, const std::string& environment) {
  try {
    auto database = open_history(folders);
    return database && database->has_value() && History(database->value()).knows(environment);
  } catch (const DatabaseError&) {
    return false;
  }
}

// A change is no worse for the agent's not hearing of it, since it finds that change by itself.
void hand_over(const Folders& folders, const Handover& handover) {
  constexpr size_t most_waiting = 20;
  const HandedScan& last = handover.scans.back();
  if (!is_handed_over(folders, last.snapshot.environment.path)) return;
  const Strings waiting = os::real_disk().glob(folders.handovers(), "*.json");
  if (waiting.size() >= most_waiting) os::remove_tree(waiting.front());
  const std::string name =
      std::to_string(os::now().time_since_epoch().count()) + "-" + std::to_string(os::own_id()) + ".json";
  if (os::make_private_folder(folders.handovers()))
    std::ignore = os::write_file(paths::join(folders.handovers(), name), dump_stored(handover));
}

std::vector<Handover> take_handovers(const Folders& folders) {
  std::vector<Handover> handovers;
  for (const std::string& file : os::real_disk().glob(folders.handovers(), "*.json")) {
    const Json json = parse_object(os::real_disk().text(file, size_t{1} << 30));
    os::remove_tree(file);
    try {
      if (!json.at("scans").empty()) handovers.push_back(json.get<Handover>());
    } catch (const Json::exception&) {
      continue;  // As after a power cut.
    }
  }
  return handovers;
}

Json rehearsal_as_json(const Offer* offer, const std::vector<FailedFix>& failures) {
  const bool passed = offer != nullptr && offer->is_rehearsed();
  Json json = {{"result", passed                                  ? "passed"
                          : offer == nullptr && !failures.empty() ? "failed"
                                                                  : "not-rehearsed"},
               {"changes", Json::array()},
               {"rejected", Json::array()}};
  if (offer != nullptr && offer->rehearsal) json["changes"] = offer->rehearsal->assessment.changes;
  for (const FailedFix& each : failures)
    json["rejected"].push_back(
        {{"summary", each.fix.summary}, {"shell", each.fix.line()}, {"reason", each.reason}});
  return json;
}

void hand_over_rehearsal(const Folders& folders, const EnvironmentView& view,
                         const std::vector<Finding>& faults, const Offer* offer,
                         const std::vector<FailedFix>& failures) {
  Handover handover{.scans = {scan_of(view)}};
  for (const Finding& fault : faults) {
    Json& note = handover.rehearsals.emplace_back(rehearsal_as_json(offer, failures));
    note.update({{"code", fault.code},
                 {"subject", fault.subject},
                 {"signature", fault.signature},
                 {"at", to_iso(os::now())},
                 {"fix", offer != nullptr ? Json(offer->fix) : Json()}});
  }
  hand_over(folders, handover);
}

}  // namespace gpuvigil
