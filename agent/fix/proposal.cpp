#include "fix/proposal.hpp"

#include "base/version.hpp"
#include "fix/candidates.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_proposals = 5;

bool names_package(const std::string& word, const std::string& package) {
  return !word.starts_with('-') && parse_dependency(word).name == package;
}

/// With that range for the package, in place of any that the user gave.
Strings with_range(Strings arguments, const std::string& package, const std::string& range) {
  std::string* named =
      first_where(arguments, [&](const std::string& word) { return names_package(word, package); });
  if (named == nullptr) named = &arguments.emplace_back(package);
  *named = named->substr(0, named->find_first_of("=<>!~ ;")) + range;
  return arguments;
}

/// Only a package that is there on both sides can be held back.
std::vector<Change> culprits_in(const Assessment& assessment) {
  std::vector<Change> culprits;
  for (const Finding& finding : assessment.broken) {
    for (const Change& change : finding.cause ? finding.cause->changes : std::vector<Change>()) {
      if (change.kind == ChangeKind::Package && !change.before.empty() && !change.after.empty() &&
          !change.is_reinstall())
        add_once(culprits, change);
    }
  }
  return culprits;
}

/// A new major version is the likeliest to have dropped something.
std::string range_short_of(const Change& change) {
  const Version old(change.before);
  const Version now(change.after);
  if (now <= old) return "==" + before(change.before, "=");
  if (now[0] != old[0]) return "<" + now.text(1);
  return now[1] != old[1] ? below_series_of(change.after) : "<" + before(change.after, "=");
}

Strings victims_in(const Assessment& assessment, const Snapshot& before) {
  Strings victims;
  for (const Finding& finding : assessment.broken) {
    for (const std::string& statement : finding.targets) {
      const Target* target = before.sweep.target(statement);
      for (const std::string& owner : target != nullptr ? before.owners_of(target->module) : Strings())
        add_once(victims, owner);
    }
  }
  std::erase_if(victims, [&](const std::string& name) {
    const Package* package = before.package(name);
    return package == nullptr || package->origin.is_direct() ||
           std::ranges::find(assessment.changes, name, &Change::name) != assessment.changes.end();
  });
  // To replace a framework is no small change to an install.
  const bool has_framework = std::ranges::any_of(
      victims, [&](const std::string& name) { return before.framework_of(name) != nullptr; });
  return has_framework || victims.size() > 3 ? Strings() : victims;
}

}  // namespace

std::vector<Strings> nearby_installs(const Strings& arguments, const Snapshot& before,
                                     const Assessment& assessment) {
  Strings held_back = arguments;
  bool changes_request = false;
  for (const Change& culprit : culprits_in(assessment)) {
    changes_request = changes_request || std::ranges::any_of(arguments, [&](const std::string& word) {
                        return names_package(word, culprit.name);
                      });
    held_back = with_range(held_back, culprit.name, range_short_of(culprit));
  }
  Strings moved_along = arguments;
  for (const std::string& victim : victims_in(assessment, before))
    moved_along = with_range(moved_along, victim, "!=" + before.package(victim)->version);
  std::vector<Strings> nearby =
      changes_request ? std::vector{moved_along, held_back} : std::vector{held_back, moved_along};
  std::erase(nearby, arguments);
  return nearby;
}

std::optional<Proposal> nearest_harmless_install(const Reference& reference, const StageOptions& options,
                                                 const Strings& arguments, const Assessment& assessment,
                                                 const std::function<void(const Strings&)>& trying) {
  std::vector<Strings> queue = nearby_installs(arguments, reference.snapshot, assessment);
  for (size_t i = 0; i < std::min(queue.size(), most_proposals); ++i) {
    const Strings nearby = queue[i];
    const auto command = user_command_for(reference.snapshot, nearby);
    if (!command || std::ranges::any_of(Strings{"uninstall", "remove", "sync"},
                                        [&](const std::string& verb) { return has(command->words, verb); }))
      break;
    trying(nearby);
    const auto rehearsal = rehearse(reference, options, [&](Stage& stage) { return stage.run(*command); });
    if (!rehearsal && is_failed_download(rehearsal.error().message)) break;
    if (!rehearsal) continue;
    const Assessment& seen = rehearsal->assessment;
    if (seen.is_harmless() && !seen.changes.empty()) return Proposal{nearby, seen.changes};
    for (const Strings& further : nearby_installs(nearby, reference.snapshot, seen)) add_once(queue, further);
  }
  return std::nullopt;
}

}  // namespace gpuvigil
