#include "history/comparison.hpp"

#include "history/diff.hpp"

namespace gpuvigil {

Json comparison_as_json(const StoredScan& from, const StoredScan& to) {
  const auto side = [](const StoredScan& scan) {
    return Json{{"scan", scan.id}, {"environment", scan.environment}, {"at", to_iso(scan.at)}};
  };
  return {{"from", side(from)}, {"to", side(to)}, {"changes", differences(from.snapshot, to.snapshot)}};
}

}  // namespace gpuvigil
