#include "compare/weight.hpp"

#include "base/version.hpp"

namespace gpuvigil {
namespace {

enum class Weight { Blamed, Framework, NoPackage, Removed, MajorStep, MinorStep, Added, SmallStep, Library };

Weight weight_of(const Change& change, const Snapshot& after, const std::vector<Change>& blamed) {
  if (change.kind == ChangeKind::Library) return Weight::Library;
  if (has(blamed, change)) return Weight::Blamed;
  if (change.kind != ChangeKind::Package) return Weight::NoPackage;
  if (after.framework_of(change.name) != nullptr) return Weight::Framework;
  if (change.after.empty()) return Weight::Removed;
  if (change.before.empty()) return Weight::Added;
  const Version from(change.before);
  const Version to(change.after);
  if (from[0] != to[0]) return Weight::MajorStep;
  return from[1] != to[1] ? Weight::MinorStep : Weight::SmallStep;
}

}  // namespace

std::vector<Change> by_weight(std::vector<Change> changes, const Snapshot& after,
                              const std::vector<Finding>& findings) {
  std::vector<Change> blamed;
  for (const Finding& finding : findings) {
    if (finding.cause && finding.cause->narrowed) append(blamed, finding.cause->changes);
  }
  std::ranges::stable_sort(changes, {}, [&](const Change& each) { return weight_of(each, after, blamed); });
  return changes;
}

}  // namespace gpuvigil
