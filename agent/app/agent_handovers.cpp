// What the agent makes of the scans, commits and rehearsals of `fix`, `try` and `rollback`.
#include "app/agent.hpp"
#include "compare/diff.hpp"
#include "history/writer.hpp"
#include "os/files.hpp"
#include "scan/usage.hpp"

namespace gpuvigil {
namespace {

/// Whether the agent's own scan would have seen the same, so that only packages and their effects differ.
bool is_from_same_view(const Snapshot& handed, const Snapshot& own) {
  const auto is_of_view = [](const Change& each) {
    return each.kind != ChangeKind::Package && each.kind != ChangeKind::Library;
  };
  return handed.exists() && handed.is_readable() && handed.variables.doubt.empty() &&
         handed.assume_gpu == own.assume_gpu && handed.usage.has_targets == own.usage.has_targets &&
         handed.usage.projects == own.usage.projects && std::ranges::none_of(diff(own, handed), is_of_view);
}

}  // namespace

void Agent::take_handovers() {
  // They wait until it is known what is watched.
  if (scheduler_.paused() || !variables_ || environments_.empty() || options_.folders.state.empty()) return;
  for (const Handover& handover : gpuvigil::take_handovers(options_.folders))
    with_history([&] { take(handover); });
}

void Agent::take(const Handover& handover) {
  const Snapshot& last = handover.scans.back().snapshot;
  const std::string& path = last.environment.path;
  const std::string key = path.empty() ? machine_key : path;
  if (!path.empty() && !environments_.contains(path)) return;
  for (const HandedScan& scan : handover.scans) {
    const bool is_its_doing = handover.act != Act::Change && &scan == &handover.scans.back();
    adopt(scan, key, is_its_doing || followed_.contains(key) ? Witnessed::Yes : Witnessed::No);
  }
  const auto known = History(database_).checkup(path);
  if (handover.act != Act::Change) {
    uncredited_[key] = handover;
    if (known && package_changes(known->snapshot, last).empty() &&
        known->checked_at >= Time(Duration(handover.since_ms)))
      credit_if_found(key, known->snapshot);
  }
  if (known && package_changes(known->snapshot, last).empty())
    HistoryWriter(database_).record_rehearsals(path, handover.rehearsals,
                                               Time(Duration(handover.scans.back().at_ms)));
  fingerprints_.erase(key);
  scheduler_.request_now(key);
  publish_soon();
}

/// A command is named as the author of a change only if nothing else has happened to the packages since.
void Agent::credit_if_found(const std::string& key, const Snapshot& snapshot) {
  const auto waiting = uncredited_.extract(key);
  if (!waiting || !package_changes(waiting.mapped().scans.back().snapshot, snapshot).empty()) return;
  HistoryWriter(database_).credit(snapshot.environment.path, waiting.mapped().act,
                                  Time(Duration(waiting.mapped().since_ms)));
}

/// Records a command's scan as the agent's own, so that no quick step is missed and nothing is tried twice.
void Agent::adopt(const HandedScan& scan, const std::string& key, Witnessed witnessed) {
  const auto known = History(database_).checkup(key);
  const Time at{Duration(scan.at_ms)};
  if (!known || at <= known->checked_at || !environments_.at(key).trusted ||
      !is_from_same_view(scan.snapshot, known->snapshot) ||
      (scan.snapshot.depth == Depth::Run && !options_.settings.run_probes))
    return;
  // The agent has seen other packages while that scan was under way.
  if (known->checked_at > Time(Duration(scan.began_ms)) &&
      !package_changes(known->snapshot, scan.snapshot).empty())
    return;
  Snapshot snapshot = scan.snapshot;
  snapshot.environment = known->snapshot.environment;
  snapshot.variables = known->snapshot.variables;
  snapshot.sweep.has_no_past = false;
  const bool is_deep = snapshot.depth == Depth::Run;
  if (is_deep) {
    const std::string stem = options_.folders.sweep_stem(key);
    std::ignore = os::write_file(stem + ".json", scan.memory.encode());
    std::ignore = os::write_file(stem + ".inputs", join(import_inputs(snapshot.sweep), "\n"));
  }
  took_scan({.key = key, .deep = is_deep, .held = true, .since = at}, snapshot, at, witnessed);
  if (is_deep) on_change();
}

}  // namespace gpuvigil
