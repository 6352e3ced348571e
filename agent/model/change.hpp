#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/time.hpp"
#include "messages/messages.hpp"
#include "model/origin.hpp"

namespace gpuvigil {

enum class ChangeKind {
  Package,
  Python,
  Variable,
  Toolkit,
  LoaderCache,
  Driver,
  Library,
  Environment,
  System,
  Module
};

/// How a change's name and sides are told, where those are phrases and not plain values.
struct Wording {
  Message name;
  Message before;
  Message after;

  bool operator==(const Wording&) const = default;
};

/// One difference between two snapshots. An empty side means absent; equal sides, a reinstall.
struct Change {
  ChangeKind kind = ChangeKind::Package;
  std::string name;
  std::string before;
  std::string after;
  /// For a package, "conda" if conda made the change; for a variable, the file that was edited; for
  /// a library that is no longer found, where it lies now.
  std::string where;
  std::optional<Wording> wording;
  Origin origin;          ///< Where the package had come from before, unless that was an index or a channel.
  std::string installer;  ///< What had installed the package before.

  bool by_conda() const { return kind == ChangeKind::Package && where == "conda"; }
  bool is_reinstall() const { return before == after; }
  /// Whether the change is of a link such as /usr/local/cuda, and not of what a toolkit holds.
  bool is_toolkit_link() const { return kind == ChangeKind::Toolkit && !wording; }
  /// The same change in two environments is one, whichever tool had installed the package in each.
  bool operator==(const Change& other) const {
    return std::tie(kind, name, before, after, where, wording, origin) ==
           std::tie(other.kind, other.name, other.before, other.after, other.where, other.wording,
                    other.origin);
  }
};

/// The change that is told in those words. Its own fields hold only the values in them, in no language.
Change worded_change(ChangeKind kind, Wording wording);

/// The last time at which the affected package had no error.
struct GoodState {
  Time at;
  bool was_run = false;  ///< It was also seen to work then.
};

/// It worked, something changed, and now it fails.
struct Regression {
  std::optional<GoodState> last_good;
  Strings new_items;          ///< Those that came with it. It is over when they are gone.
  std::int64_t incident = 0;  ///< Zero until the history has recorded it.
};

/// The changes that a finding is blamed on.
struct Cause {
  Time at;
  std::vector<Change> changes;
  bool narrowed = true;                  ///< False if nothing tells which of the changes matter.
  std::optional<Regression> regression;  ///< Nothing for a guess, which is made for want of an earlier scan.
  /// Packages that changed at the same time, and do not accept the versions from before `changes`.
  std::vector<Change> dependants;
  bool noticed = false;  ///< No agent was watching, and `at` is only when the change was noticed.

  bool is_guess() const { return !regression; }
  std::optional<GoodState> last_good() const { return regression ? regression->last_good : std::nullopt; }
  /// `time` is `at`, as it is to be shown.
  Message when(const std::string& time) const { return noticed ? msg("time.noticed", {time}) : time; }
};

/// The change of the thing with that name, or null.
const Change* change_of(const std::vector<Change>& changes, const std::string& name);
std::vector<Change> only_packages(std::vector<Change> changes);

/// "numpy 1.26.4 → 2.1.3"
Message describe(const Change& change);
/// The first `most` of several, as one phrase.
Message describe(const std::vector<Change>& changes, size_t most);
/// Whether a variable holds a list of folders.
bool is_search_path(const std::string& variable);
/// The folders of the search path `from` that `other` lacks.
std::vector<std::string> entries_only_in(const std::string& from, const std::string& other);

}  // namespace gpuvigil
