#include "fix/candidates.hpp"

#include "fix/execution.hpp"

#include "base/version.hpp"
#include "fix/undo.hpp"
#include "installers/adapter.hpp"
#include "installers/spelling.hpp"
#include "messages/range_words.hpp"
#include "model/release.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_parts = 3;
constexpr size_t most_walked_packages = 3;
constexpr int most_walk_steps = 4;

std::optional<Candidate> runnable(Fix fix, const Snapshot& snapshot) {
  fix.automatic = !fix.actions.empty() && std::ranges::all_of(fix.actions, [&](const Action& each) {
    return may_run(each, snapshot);
  });
  if (!fix.automatic) return std::nullopt;
  spell_out(fix, snapshot);
  return Candidate{std::move(fix)};
}

/// Where several packages are blamed and none needs another's new version, one of them may be enough. Only an
/// import that works again can show that.
std::vector<Fix> parts_of_undo(const Finding& fault, const Snapshot& snapshot) {
  if (!fault.cause || !fault.cause->dependants.empty() || fault.targets.empty()) return {};
  std::vector<Change> changes = fault.cause->changes;
  std::erase_if(changes, [](const Change& each) { return each.kind != ChangeKind::Package; });
  std::vector<Fix> parts;
  for (const Change& change : changes.size() > 1 ? changes : std::vector<Change>()) {
    const auto leaves_unmet = [&](const Bound& each) {
      return (each.dependency == change.name &&
              (change.before.empty() || !satisfies(change.before, each.range))) ||
             (each.package == change.name &&
              std::ranges::find(changes, each.dependency, &Change::name) != changes.end());
    };
    Finding part = fault;
    part.cause = {.changes = {change}};
    if (parts.size() == most_parts || std::ranges::any_of(snapshot.bounds, leaves_unmet)) continue;
    if (auto fix = undo_for(part, snapshot)) parts.push_back(std::move(*fix));
  }
  return parts;
}

/// A framework is gigabytes to fetch, and the rules know which of its releases suit.
bool may_walk(const std::string& name, const Snapshot& snapshot) {
  const Package* package = snapshot.package(name);
  return package != nullptr && !package->origin.is_direct() && !name.starts_with("nvidia-") &&
         std::ranges::none_of(snapshot.frameworks, [&](const Framework& each) {
           return has(each.owners, name) || has(each.parts, name);
         });
}

/// What the package requires stays as it is, which has the resolver find a release that suits.
std::optional<Candidate> candidate_of(const ReleaseWalk& walk, const Snapshot& snapshot) {
  const Installer installer = installer_of(snapshot, walk.package);
  std::vector<Requirement> wanted = {{walk.package, walk.range}};
  for (const Bound& bound : snapshot.bounds) {
    const Package* needed = snapshot.package(bound.dependency);
    if (bound.dependency == walk.package && !bound.range.empty()) wanted.front().range += "," + bound.range;
    if (bound.package == walk.package && needed != nullptr && !needed->origin.is_direct() &&
        installer_of(snapshot, needed->name).format == installer.format &&
        std::ranges::find(wanted, needed->name, &Requirement::name) == wanted.end())
      wanted.push_back({needed->name, "==" + needed->version});
  }
  auto candidate = runnable({msg("fix.install", {in_words(walk.package, walk.range)}),
                             install(snapshot, installer, wanted, Install::Exact)},
                            snapshot);
  if (candidate) candidate->walk = walk;
  return candidate;
}

/// The finding's subject is usually the side that has dropped something, so its older releases and the
/// others' newer ones come first.
std::vector<ReleaseWalk> walks_for(const Finding& fault, const Snapshot& snapshot) {
  if (fault.targets.empty() && !fault.failure) return {};
  const bool is_shadowed =
      std::ranges::find(fault.inputs, ChangeKind::Module, &Input::kind) != fault.inputs.end();
  if (is_shadowed || (fault.failure && !fault.failure->libraries.empty())) return {};
  Strings names = {fault.subject};
  for (const Input& input : fault.inputs) {
    if (input.kind == ChangeKind::Package) add_once(names, input.name);
  }
  std::erase_if(names, [&](const std::string& name) { return !may_walk(name, snapshot); });
  names.resize(std::min(names.size(), most_walked_packages));
  std::vector<ReleaseWalk> walks;
  for (const bool is_likelier : {true, false}) {
    for (const std::string& name : names)
      walks.push_back({name, ((name == fault.subject) == is_likelier ? "<" : ">") +
                                 before(snapshot.package(name)->version, "+")});
  }
  return walks;
}

}  // namespace

std::vector<Candidate> candidates_for(const Finding& fault, const Snapshot& snapshot) {
  std::vector<Candidate> candidates;
  const auto add = [&](std::optional<Candidate> candidate) {
    if (candidate && std::ranges::none_of(candidates, [&](const Candidate& each) {
          return each.fix.commands == candidate->fix.commands;
        }))
      candidates.push_back(std::move(*candidate));
  };
  for (const Fix& part : parts_of_undo(fault, snapshot)) add(runnable(part, snapshot));
  for (const Fix& fix : fault.fixes) add(runnable(fix, snapshot));
  for (const ReleaseWalk& walk : walks_for(fault, snapshot)) add(candidate_of(walk, snapshot));
  return candidates;
}

std::optional<Candidate> walk_on(const ReleaseWalk& walk, const std::string& failed_version,
                                 const Snapshot& snapshot) {
  if (walk.steps + 1 >= most_walk_steps || Version(failed_version).empty()) return std::nullopt;
  const std::string floor = walk.range.starts_with('>') ? before(walk.range, ",") + "," : "";
  return candidate_of({walk.package, floor + below_series_of(failed_version), walk.steps + 1}, snapshot);
}

std::string below_series_of(const std::string& version) { return "<" + Version(version).text(2); }

}  // namespace gpuvigil
