#include "change/undo_limits.hpp"

#include "change/commit.hpp"
#include "compare/diff.hpp"
#include "messages/range_words.hpp"
#include "model/release.hpp"

namespace gpuvigil {
std::vector<Change> changes_back(const Receipt& receipt, const Snapshot& now) {
  if (!receipt.after && receipt.keeps_files) return {};
  std::vector<Change> changes = package_changes(receipt.after.value_or(now), receipt.before);
  // Release 0.1.0 did not know its changes if it was interrupted, so nothing new is taken for its doing.
  if (!receipt.after) std::erase_if(changes, [](const Change& each) { return each.after.empty(); });
  return changes;
}

Message objection_to_undo(const Receipt& receipt, const Snapshot& now) {
  const std::vector<Change> own = changes_back(receipt, now);
  if (!now.exists())
    return own.empty() && receipt.replaced.empty() ? Message()
                                                   : msg("apply.undo.absent", {now.environment.path});
  const std::vector<Change> later = package_changes(receipt.after.value_or(now), now);
  for (const Change& change : own) {
    if (change_of(later, change.name) != nullptr) return msg("apply.undo.later", {change.name});
  }
  if (const Strings files = later_changes(os::real_files(), receipt); !files.empty())
    return msg("apply.undo.later", {listed(files, 3)});
  for (const Change& change : own) {
    const Bound* bound = first_where(now.requirements.bounds, [&](const Bound& each) {
      return each.dependency == change.name && change_of(later, each.package) != nullptr &&
             (change.after.empty() || !satisfies(change.after, each.range));
    });
    if (bound != nullptr)
      return msg("apply.undo.needed", {bound->package, in_words(bound->dependency, bound->range)});
  }
  return {};
}

}  // namespace gpuvigil
