#include "history/scan_diff.hpp"

#include "compare/diff.hpp"

namespace gpuvigil {

std::vector<Change> changes_between(const StoredScan& from, const StoredScan& to) {
  const auto as_found = [](const StoredScan& scan) {
    const Snapshot& last = scan.snapshot;
    Snapshot nothing{.environment = last.environment, .presence = Presence::Gone};
    nothing.platform = last.platform;
    nothing.variables = last.variables;
    nothing.machine = last.machine;
    return scan.gone ? nothing : last;
  };
  return differences(as_found(from), as_found(to));
}

Json comparison_as_json(const StoredScan& from, const StoredScan& to) {
  const auto side = [](const StoredScan& scan) {
    return Json{
        {"scan", scan.id}, {"environment", scan.environment}, {"at", to_iso(scan.at)}, {"gone", scan.gone}};
  };
  return {{"from", side(from)}, {"to", side(to)}, {"changes", changes_between(from, to)}};
}

}  // namespace gpuvigil
