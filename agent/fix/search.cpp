#include "fix/search.hpp"

#include "fix/restore.hpp"
#include "fix/stage_layout.hpp"
#include "installers/spelling.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_rehearsals = 12;
/// If this many could not even be installed, the index is most likely out of reach.
constexpr size_t most_failed_installs = 7;
constexpr int most_extensions = 2;

bool needs_download(const Fix& fix) {
  return std::ranges::any_of(fix.actions, [](const Action& each) {
    return std::holds_alternative<InstallPackages>(each) || std::holds_alternative<CreateEnvironment>(each);
  });
}

/// An index may have another project's package under the same name.
Message lost_origin(const Rehearsal& rehearsal) {
  const Change* change = first_where(rehearsal.assessment.changes, [&](const Change& each) {
    const Package* package = rehearsal.after.package(each.name);
    return each.origin.is_direct() && package != nullptr && !package->origin.is_direct();
  });
  return change != nullptr ? msg("rehearsal.origin", {change->name, change->origin.location}) : Message();
}

/// Whether an undo is to take a package back to the index from which it came before the blamed change.
bool is_blamed(const Finding& fault, const Rehearsal& rehearsal) {
  return fault.cause && std::ranges::all_of(rehearsal.assessment.changes, [&](const Change& each) {
           const auto blamed = std::ranges::find(fault.cause->changes, each.name, &Change::name);
           return !each.origin.is_direct() || (blamed != fault.cause->changes.end() && !fault.cause->likely);
         });
}

}  // namespace

FixSearch::FixSearch(const Reference& reference, Finding fault, StageOptions options, Watcher watcher)
    : reference_(reference),
      fault_(std::move(fault)),
      options_(std::move(options)),
      watcher_(std::move(watcher)) {
  std::ranges::move(candidates_for(fault_, reference.snapshot), std::back_inserter(queue_));
}

std::optional<Offer> FixSearch::next() {
  while (!queue_.empty() && failures_.size() < (installed_ > 0 ? most_rehearsals : most_failed_installs)) {
    const Candidate candidate = std::move(queue_.front());
    queue_.pop_front();
    if (is_offline_ && needs_download(candidate.fix)) continue;
    auto offer = attempt(candidate);
    if (offer) return std::move(*offer);
    if (is_failed_download(offer.error().message)) {
      is_offline_ = true;  // That says nothing against the candidate.
    } else {
      reject(candidate.fix, offer.error().message);
    }
  }
  return std::nullopt;
}

void FixSearch::reject(const Fix& fix, const Message& reason) {
  failures_.push_back({fix, reason});
  watcher_.failed(failures_.back());
}

Result<Offer> FixSearch::attempt(const Candidate& candidate) {
  const Snapshot& before = reference_.snapshot;
  Offer offer{candidate.fix};
  Actions inside;
  for (const Action& action : candidate.fix.actions)
    (stays_within(action, before) ? inside : offer.outside).push_back(action);
  if (inside.empty()) return offer;

  watcher_.trying(candidate.fix);
  auto rehearsal = rehearse(reference_, options_, inside);
  if (!rehearsal) return rehearsal.error();
  ++installed_;
  Message objection = harm_in(rehearsal->assessment);
  if (objection.empty() && !(candidate.fix.undo && is_blamed(fault_, *rehearsal)))
    objection = lost_origin(*rehearsal);
  if (objection.empty() && offer.is_rehearsed())
    objection = why_not_mended(fault_, before, rehearsal->after, rehearsal->assessment);
  if (!objection.empty()) {
    follow_up(candidate, *rehearsal);
    return Error{objection};
  }
  if (const auto locked = rehearsal->stage->update_lock(rehearsal->after); !locked) return locked.error();
  if (rehearsal->stage->has_project() && !rehearsal->stage->edits().empty()) offer.fix.caveats.clear();
  if (candidate.walk) {
    // The range that found the releases might find others tomorrow.
    offer.fix = {.summary = msg("fix.move", {describe(rehearsal->assessment.changes, 3)}),
                 .actions = restoring_actions(rehearsal->after, before),
                 .automatic = true};
    spell_out(offer.fix, before);
  }
  offer.rehearsal = std::move(*rehearsal);
  return offer;
}

void FixSearch::follow_up(const Candidate& candidate, const Rehearsal& rehearsal) {
  if (candidate.walk) {
    const Package* tried = rehearsal.after.package(candidate.walk->package);
    if (auto further = walk_on(*candidate.walk, tried != nullptr ? tried->version : "", reference_.snapshot))
      queue_.push_back(std::move(*further));
    return;
  }
  // One fault may have hidden another, or have stood beside it in the same import.
  const Assessment& seen = rehearsal.assessment;
  const Finding* same = finding_for(seen.findings, fault_.check());
  if (!seen.is_harmless() || candidate.extensions == most_extensions ||
      (same != nullptr && same->is_problem()))
    return;
  for (const Finding& finding : seen.findings) {
    const bool is_in_the_way =
        finding.is_problem() &&
        (finding.subject == fault_.subject ||
         std::ranges::find_first_of(finding.targets, fault_.targets) != finding.targets.end());
    const Fix* more =
        first_where(finding.fixes, [](const Fix& each) { return each.automatic && !each.undo; });
    if (!is_in_the_way || more == nullptr) continue;
    Candidate longer{candidate.fix, std::nullopt, candidate.extensions + 1};
    longer.fix.summary = msg("undo.and", {candidate.fix.summary, more->summary});
    longer.fix.proven = false;
    append(longer.fix.actions, more->actions);
    spell_out(longer.fix, reference_.snapshot);
    // The candidates that could mend it in one step go first, but not the search among releases.
    queue_.insert(std::ranges::find_if(queue_, [](const Candidate& each) { return each.walk.has_value(); }),
                  std::move(longer));
    return;
  }
}

}  // namespace gpuvigil
