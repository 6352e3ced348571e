#include "fix/proposal.hpp"

#include "base/redact.hpp"
#include "base/version.hpp"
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
  for (const Finding& finding : assessment.with(Effect::Broke)) {
    for (const Change& change : finding.cause ? finding.cause->changes : std::vector<Change>()) {
      if (change.kind == ChangeKind::Package && !change.before.empty() && !change.after.empty() &&
          !change.is_reinstall())
        add_once(culprits, change);
    }
  }
  return culprits;
}

/// A new major version is the likeliest to have dropped something.
std::string range_holding_back(const Change& change) {
  const Version old(change.before);
  const Version now(change.after);
  if (now <= old) return "==" + before(change.before, "=");
  if (now[0] != old[0]) return "<" + now.text(1);
  return now[1] != old[1] ? below_series_of(change.after) : "<" + before(change.after, "=");
}

Strings victims_in(const Assessment& assessment, const Snapshot& before) {
  Strings victims;
  for (const Finding& finding : assessment.with(Effect::Broke)) {
    for (const std::string& statement : finding.trial.targets) {
      const Target* target = before.sweep.target(statement);
      for (const std::string& owner : target != nullptr ? before.owners_of(target->module) : Strings())
        add_once(victims, owner);
    }
  }
  std::erase_if(victims, [&](const std::string& name) {
    const Package* package = before.package(name);
    return package == nullptr || package->origin.is_direct() ||
           change_of(assessment.changes, name) != nullptr;
  });
  // To replace a framework is no small change to an install.
  const bool has_framework = std::ranges::any_of(
      victims, [&](const std::string& name) { return before.framework_of(name) != nullptr; });
  return has_framework || victims.size() > 3 ? Strings() : victims;
}

bool only_installs(const Strings& arguments, const Snapshot& before) {
  const auto command = user_command_for(before, arguments);
  return command && !overlap(command->words, {"uninstall", "remove", "sync"});
}

/// The nearest first.
std::vector<Candidate> nearby_installs(const Strings& arguments, const Snapshot& before,
                                       const Assessment& assessment) {
  Strings held_back = arguments;
  bool changes_request = false;
  for (const Change& culprit : culprits_in(assessment)) {
    changes_request = changes_request || std::ranges::any_of(arguments, [&](const std::string& word) {
                        return names_package(word, culprit.name);
                      });
    held_back = with_range(held_back, culprit.name, range_holding_back(culprit));
  }
  Strings moved_along = arguments;
  for (const std::string& victim : victims_in(assessment, before))
    moved_along = with_range(moved_along, victim, "!=" + before.package(victim)->version);
  std::vector<Candidate> nearby;
  for (const Strings& each :
       changes_request ? std::array{moved_along, held_back} : std::array{held_back, moved_along}) {
    if (each == arguments || !only_installs(each, before)) continue;
    nearby.push_back(
        {{.summary = without_credentials(shell_line(each, Shell::Posix)), .commands = {each}}, each});
  }
  return nearby;
}

Message objection_to_proposal(const Offer& offer) {
  return offer.rehearsal.value().assessment.changes.empty() ? msg("try.changes-nothing") : Message();
}

}  // namespace

Goal harmless_install(const Strings& arguments, const Snapshot& before, const Assessment& seen) {
  return {nearby_installs(arguments, before, seen), most_proposals, objection_to_proposal,
          [&before](const Candidate& failed, const Rehearsal& rehearsal) {
            return nearby_installs(failed.arguments, before, rehearsal.assessment);
          }};
}

}  // namespace gpuvigil
