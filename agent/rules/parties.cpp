#include "rules/parties.hpp"

#include "base/paths.hpp"
#include "model/dependency.hpp"
#include "model/release.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {

namespace {

Strings packages_of_file(const std::string& file, const Snapshot& snapshot) {
  std::string relative = installed_part(file);
  for (const std::string& folder : snapshot.python.site_folders) {
    if (relative.empty() && file.size() > folder.size() && paths::is_within(file, folder))
      relative = replace_all(file.substr(folder.size() + 1), "\\", "/");
  }
  const std::string module = replace_all(before(relative, "."), "/", ".");
  Strings owners = snapshot.owners_of(module);
  // A log from another machine has only the folder's name to go by.
  if (owners.empty() && snapshot.packages.empty() && !installed_part(file).empty())
    return {top_module(module)};
  return owners;
}

bool speaks_of(const std::string& message, const std::string& package) {
  std::string words = " " + lower(message) + " ";
  std::ranges::replace_if(words, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, ' ');
  return contains(words, " " + replace_all(package, "-", " ") + " ");
}

/// Whether a requirement that is not installed can be the one that a module would have come with.
bool may_provide(const std::string& package, const std::string& module) {
  const std::string top = normalise_name(top_module(module));
  return contains(package, top) || contains(normalise_name(module), package);
}

std::vector<UnmetRequirement> unmet_behind(const Failure& failure, const Parties& parties,
                                           const Snapshot& snapshot) {
  std::vector<UnmetRequirement> unmet;
  for (const Bound& bound : snapshot.requirements.bounds) {
    if (!has(parties.passed, bound.package)) continue;
    const Package* installed = snapshot.package(bound.dependency);
    if (installed != nullptr && satisfies(installed->version, bound.range)) continue;
    const std::string& name = bound.dependency;
    const bool is_involved =
        has(parties.providers, name) || has(parties.passed, name) || has(parties.named, name);
    // An error that says what it lacks is not about any other requirement.
    const bool bears_on_it =
        failure.module.empty()
            ? bound.package == parties.victim && (installed != nullptr || failure.lack == Lack::Library)
            : parties.providers.empty() && may_provide(name, failure.module);
    if (is_involved || bears_on_it)
      unmet.push_back({bound.package, name, bound.range, installed != nullptr ? installed->version : ""});
  }
  // An extra's bound counts only for a package that has a part in the error.
  for (const Bound& bound : snapshot.requirements.optional_bounds) {
    const Package* installed = snapshot.package(bound.dependency);
    if (has(parties.passed, bound.package) && installed != nullptr &&
        !satisfies(installed->version, bound.range) &&
        (has(parties.providers, bound.dependency) || has(parties.passed, bound.dependency) ||
         speaks_of(failure.message, bound.dependency)))
      unmet.push_back({.package = bound.package,
                       .dependency = bound.dependency,
                       .range = bound.range,
                       .installed = installed->version,
                       .of_an_extra = true});
  }
  std::ranges::stable_partition(unmet, [&](const UnmetRequirement& each) {
    return has(parties.providers, each.dependency) || has(parties.named, each.dependency);
  });
  return unmet;
}

Strings installed_later(const Parties& parties, const Snapshot& snapshot) {
  const Package* victim = snapshot.package(parties.victim);
  if (victim == nullptr) return {};
  Strings required = with_all_required(parties.passed, snapshot);
  const auto time_of = [&](const std::string& name) {
    return snapshot.package(name) != nullptr ? snapshot.package(name)->installed_ms : 0;
  };
  std::int64_t last = 0;
  for (const std::string& package : required) last = std::max(last, time_of(package));
  // Only the last install counts, since the failure may have come with any.
  std::erase_if(required, [&](const std::string& each) {
    return time_of(each) <= victim->installed_ms + together_ms || time_of(each) < last - together_ms;
  });
  return required;
}

}  // namespace

Strings Parties::others() const {
  Strings all = providers;
  for (const UnmetRequirement& each : unmet) {
    if (!each.installed.empty()) add_once(all, each.dependency == victim ? each.package : each.dependency);
  }
  for (const Strings* more : {&called, &named}) {
    for (const std::string& package : *more) add_once(all, package);
  }
  std::erase(all, victim);
  return all;
}

Parties parties_of(const Failure& failure, const std::string& module, const Snapshot& snapshot) {
  Parties parties;
  if (!failure.module.empty()) parties.providers = snapshot.owners_of(failure.module);
  if (!failure.module.empty() && snapshot.packages.empty() &&
      (failure.lack == Lack::Name || contains(failure.module, ".")))
    parties.providers = {top_module(failure.module)};
  if (failure.lack == Lack::Symbol) parties.passed = packages_of_file(failure.name, snapshot);
  Strings importing = parties.passed;
  for (auto frame = failure.frames.rbegin(); frame != failure.frames.rend(); ++frame) {
    for (const std::string& package : packages_of_file(frame->file, snapshot)) {
      add_once(parties.passed, package);
      if (frame->is_import()) add_once(importing, package);
      if (importing.empty()) add_once(parties.called, package);
    }
  }
  // A package answers for a name that it lacks with code of its own, which makes it no victim.
  const auto is_user = [&](const std::string& package) {
    return failure.lack != Lack::Name || !has(parties.providers, package);
  };
  if (!importing.empty()) {
    parties.victim = importing.front();
  } else if (const std::string* caller = first_where(parties.called, is_user)) {
    // Nothing was being imported. Unless it is alone, the innermost package has refused what another asked.
    parties.victim = failure.lack == Lack::Nothing && parties.called.size() > 1 ? parties.called[1] : *caller;
    parties.called.erase(std::ranges::find(parties.called, parties.victim), parties.called.end());
  } else if (const Strings owners = snapshot.owners_of(module); failure.module.empty() && !owners.empty()) {
    parties.passed = {parties.victim = owners.front()};
  }
  for (const Bound& bound : snapshot.requirements.bounds) {
    const bool is_named =
        failure.module.empty() && speaks_of(stable_words(failure.message), bound.dependency);
    if (bound.package == parties.victim && is_named) add_once(parties.named, bound.dependency);
  }
  parties.unmet = unmet_behind(failure, parties, snapshot);
  parties.later = installed_later(parties, snapshot);
  return parties;
}

Strings requirements_of(const Strings& packages, const Snapshot& snapshot) {
  Strings required;
  for (const Bound& bound : snapshot.requirements.bounds) {
    if (has(packages, bound.package)) add_once(required, bound.dependency);
  }
  return required;
}

Strings called_by(const Strings& packages, const Snapshot& snapshot) {
  Strings called = requirements_of(packages, snapshot);
  for (const Bound& bound : snapshot.requirements.optional_bounds) {
    if (has(packages, bound.package)) add_once(called, bound.dependency);
  }
  return called;
}

Strings with_all_required(Strings packages, const Snapshot& snapshot) {
  for (size_t known = 0; known < packages.size();) {
    known = packages.size();
    for (const std::string& package : requirements_of(packages, snapshot)) add_once(packages, package);
  }
  return packages;
}

std::string labelled(const Snapshot& snapshot, const std::string& package) {
  const Package* installed = snapshot.package(package);
  return installed != nullptr ? package + " " + installed->version : package;
}

const EditableInstall* dead_link_behind(const Failure& failure, const Snapshot& snapshot) {
  return first_where(snapshot.outside.editables, [&](const EditableInstall& each) {
    return failure.lack == Lack::Module && !each.exists &&
           has(snapshot.owners_of(failure.module), each.package);
  });
}

Message describe(const Failure& failure, const Parties& parties, const Snapshot& snapshot) {
  if (failure.lack == Lack::Shadowed) return msg("sides.shadowed", {failure.message, failure.module});
  if (const EditableInstall* link = dead_link_behind(failure, snapshot))
    return msg("editable.summary", {link->package, link->folder});
  const std::string victim = labelled(snapshot, parties.victim);
  const Strings others = parties.others();
  if (!failure.libraries.empty() && !victim.empty())
    return failure.libraries.size() == 1 ? msg("sides.library", {victim, failure.libraries[0]})
                                         : msg("sides.libraries", {victim, listed(failure.libraries, 5)});
  if (failure.lack == Lack::Module || failure.lack == Lack::Name) {
    const std::string thing = failure.name.empty() ? failure.module : failure.module + "." + failure.name;
    const std::string namesake = normalise_name(failure.module);
    if (parties.providers.empty() && victim.empty() && snapshot.package(namesake) != nullptr)
      return msg("rehearsal.dropped", {labelled(snapshot, namesake), thing});
    if (parties.providers.empty() && failure.lack == Lack::Module)
      return victim.empty() ? msg("sides.absent", {before(thing, ".__init__")})
                            : msg("sides.needs-absent", {victim, thing});
    Strings providers;
    for (const std::string& each : parties.providers) providers.push_back(labelled(snapshot, each));
    if (thing.ends_with(".__init__")) return msg("sides.gutted", {listed(providers)});
    if (!providers.empty() && (victim.empty() || has(parties.providers, parties.victim)))
      return msg("sides.lacks", {listed(providers), thing});
    if (!providers.empty()) return msg("sides.needs", {victim, thing, listed(providers)});
  }
  if (!parties.unmet.empty()) return describe(parties.unmet.front());
  if (!others.empty())
    return msg("sides.clash", {victim, labelled(snapshot, others.front()), failure.text()});
  return victim.empty() ? Message(failure.text()) : msg("sides.in", {victim, failure.text()});
}

bool is_required(const Target& target, const Snapshot& snapshot) {
  const Strings owners = snapshot.owners_of(target.module);
  return target.kind == TargetKind::Package &&
         std::ranges::any_of(snapshot.requirements.bounds,
                             [&](const Bound& each) { return has(owners, each.dependency); });
}

}  // namespace gpuvigil
