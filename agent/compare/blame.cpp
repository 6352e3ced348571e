#include "compare/blame.hpp"

#include <functional>

#include "base/paths.hpp"
#include "compare/diff.hpp"
#include "compare/suspects.hpp"
#include "model/dependency.hpp"
#include "model/release.hpp"

namespace gpuvigil {
namespace {

bool depends_on(const Trial& trial, const Change& change) {
  return std::ranges::any_of(trial.inputs, [&](const Input& input) {
    if (input.kind != change.kind) return false;
    if (!input.name.starts_with("lib:"))
      return matches(input.name, change.by_conda() ? normalise_name(change.name) : change.name);
    const std::string component = after(input.name, ":");
    if (change.kind != ChangeKind::Package) return component_of(change.name) == component;
    return !component.empty() && provides(change.name, component);
  });
}

/// Whether a change of the search path or of a toolkit can be behind one of the library changes.
bool explains_a_library(const Change& change, const std::vector<Change>& all) {
  Strings places = {change.name};
  if (change.kind == ChangeKind::Toolkit) {
    append(places, {change.before, change.after});
  } else {
    places = entries_only_in(change.before, change.after);
    append(places, entries_only_in(change.after, change.before));
    if (places.empty()) return true;  // Only the order changed.
  }
  return std::ranges::any_of(all, [&](const Change& library) {
    return library.kind == ChangeKind::Library && std::ranges::any_of(places, [&](const std::string& place) {
             return paths::is_absolute(place) && (paths::is_within(library.before, paths::tidy(place)) ||
                                                  paths::is_within(library.after, paths::tidy(place)));
           });
  });
}

bool any_of_kind(const std::vector<Change>& changes, ChangeKind kind) {
  return std::ranges::any_of(changes, [&](const Change& each) { return each.kind == kind; });
}

void drop_bystanders(std::vector<Change>& changes) {
  const std::vector<Change> all = changes;
  if (any_of_kind(all, ChangeKind::Library)) {
    std::erase_if(changes, [&](const Change& change) {
      const bool about_places =
          change.kind == ChangeKind::Toolkit || change.name == "LD_LIBRARY_PATH" || change.name == "PATH";
      return about_places && !explains_a_library(change, all);
    });
  }
  // A toolkit that is only known through the search path comes and goes with its entry there.
  if (any_of_kind(changes, ChangeKind::Variable)) {
    std::erase_if(changes, [](const Change& each) {
      return each.kind == ChangeKind::Toolkit && !each.is_toolkit_link();
    });
  }
}

const Change* change_of_same_thing(const std::vector<Change>& changes, const Change& model) {
  return first_where(changes, [&](const Change& each) {
    return each.kind == model.kind && each.name == model.name &&
           (model.kind != ChangeKind::Toolkit ||
            each.wording.value_or(Wording()).name == model.wording.value_or(Wording()).name);
  });
}

std::vector<Change> joined(const std::vector<Change>& first, const std::vector<Change>& later,
                           const std::vector<Change>& also) {
  std::vector<Change> all;
  for (const Change& change : first) {
    const Change* again = change_of_same_thing(later, change);
    if (again == nullptr || again->is_reinstall()) {
      all.push_back(change);
    } else if (again->after != change.before) {
      const Wording start = change.wording.value_or(Wording{change.name, change.before});
      const Wording end = again->wording.value_or(Wording{.after = again->after});
      all.push_back(worded_change(change.kind, {start.name, start.before, end.after}));
      all.back().where = again->where;
      all.back().origin = change.origin;
    }
  }
  for (const Change& change : also) {
    if (change_of_same_thing(first, change) == nullptr) all.push_back(change);
  }
  return all;
}

/// A reinstall changes little, so it is blamed only where nothing else can be.
std::vector<Change> without_reinstalls(std::vector<Change> changes) {
  if (!std::ranges::all_of(changes, &Change::is_reinstall))
    std::erase_if(changes, std::mem_fn(&Change::is_reinstall));
  return changes;
}

/// The changes whose packages do not accept the versions from before `blamed`, or from before each other:
/// going back without them would break them instead.
std::vector<Change> dependants_of(std::vector<Change> blamed, const std::vector<Change>& changes,
                                  const Snapshot& snapshot) {
  const auto count = static_cast<std::ptrdiff_t>(blamed.size());
  for (size_t i = 0; i < blamed.size(); ++i) {
    const Change reverted = blamed[i];
    if (reverted.kind != ChangeKind::Package || reverted.before.empty()) continue;
    for (const Bound& bound : snapshot.requirements.bounds) {
      if (bound.dependency != reverted.name || satisfies(reverted.before, bound.range)) continue;
      const Change* change = first_where(changes, [&](const Change& each) {
        return each.kind == ChangeKind::Package && each.name == bound.package && !each.is_reinstall();
      });
      if (change != nullptr) add_once(blamed, *change);
    }
  }
  return {blamed.begin() + count, blamed.end()};
}

}  // namespace

bool continues(const Cause& cause, const std::vector<Change>& later) {
  return std::ranges::any_of(cause.changes, [&](const Change& change) {
    const Change* again = change_of_same_thing(later, change);
    return again != nullptr && again->after != change.before;
  });
}

Cause followed(const Cause& cause, const std::vector<Change>& later, const Cause& also) {
  Cause whole = cause;
  whole.changes = joined(cause.changes, later, also.changes);
  whole.dependants = joined(cause.dependants, later, also.dependants);
  whole.narrowed = cause.narrowed && also.narrowed;
  if (!whole.changes.empty()) return whole;
  // All that was blamed has been taken back and the fault is still there, so no way back is known to work.
  whole = cause;
  whole.regression.value().last_good.reset();
  return whole;
}

std::vector<Change> among_inputs(const Trial& trial, std::vector<Change> changes) {
  std::erase_if(changes, [&](const Change& change) { return !depends_on(trial, change); });
  changes = without_reinstalls(std::move(changes));
  drop_bystanders(changes);
  return changes;
}

Cause blame(const Finding& finding, const Snapshot& before, const Snapshot& now, Time at) {
  const std::vector<Change> changes = diff(before, now);
  const Suspects suspects = finding.trial.failure ? behind_failure(finding, changes, before, now)
                                                  : Suspects{among_inputs(finding.trial, changes)};
  Cause cause{at, suspects.likeliest, !suspects.likeliest.empty()};
  if (!cause.narrowed) cause.changes = without_reinstalls(changes);
  for (const Change& change : suspects.of_victim) add_once(cause.changes, change);
  cause.dependants = dependants_of(cause.changes, changes, now);
  return cause;
}

Strings library_folders_of(const Snapshot& snapshot, const std::vector<Finding>& findings) {
  Strings folders;
  for (const Framework& framework : snapshot.frameworks) {
    for (const Library& library : framework.libraries)
      add_once(folders, paths::parent(library.result().path));
  }
  for (const Finding& finding : findings) {
    for (const Change& change : finding.cause ? finding.cause->changes : std::vector<Change>()) {
      if (change.kind == ChangeKind::Library) add_once(folders, paths::parent(change.before));
    }
  }
  std::erase(folders, "");
  return folders;
}

}  // namespace gpuvigil
