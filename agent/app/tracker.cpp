#include "app/tracker.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "compare/diff.hpp"
#include "fix/plan.hpp"
#include "history/writer.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

bool touches_gpu_stack(const Snapshot& snapshot, const Change& change) {
  if (change.is_reinstall() || snapshot.frameworks.empty()) return false;
  if (change.kind == ChangeKind::Library || change.kind == ChangeKind::Driver ||
      change.kind == ChangeKind::System)
    return true;
  const auto is_changed = [&](const Framework& each) {
    return each.package == change.name || has(each.parts, change.name);
  };
  return change.kind == ChangeKind::Package &&
         (std::ranges::any_of(snapshot.frameworks, is_changed) ||
          std::ranges::any_of(Strings{"numpy", "protobuf", "keras", "nvidia-*", "cuda*", "*cudnn*"},
                              [&](const std::string& pattern) { return matches(pattern, change.name); }));
}

/// Whether the environment was deleted and made anew between two scans.
bool is_another(const Past& past, const Snapshot& snapshot) {
  const std::optional<Baseline>& last = past.at(Depth::Read).last;
  const std::string before = last ? last->snapshot->environment.identity : "";
  const std::string& now = snapshot.environment.identity;
  return snapshot.is_readable() && !before.empty() && !now.empty() && before != now;
}

bool needs_run(const Past& past, const Snapshot& snapshot, const std::vector<Finding>& findings) {
  const auto from_run = [](const Finding& each) {
    return each.trial.depth == Depth::Run && (each.is_problem() || !each.is_of_targets());
  };
  const auto is_back = [&](const Finding& each) {
    return from_run(each) && has_subject(snapshot, each.check());
  };
  const std::optional<Baseline>& last = past.at(Depth::Run).last;
  return !last || last->snapshot->sweep.unfinished || last->snapshot->usage.digest != snapshot.usage.digest ||
         std::ranges::any_of(past.dormant, is_back) || std::ranges::any_of(findings, from_run) ||
         !changes_since(past, Depth::Run, snapshot).empty();
}

}  // namespace

bool Tracker::only_lost_packages(const Snapshot& snapshot) const {
  const auto checkup = History(database_).checkup(snapshot.environment.path);
  if (!checkup || !snapshot.is_readable()) return false;
  const std::vector<Change> changes = only_packages(diff(checkup->snapshot, snapshot));
  return !changes.empty() &&
         std::ranges::all_of(changes, [](const Change& each) { return each.after.empty(); });
}

void Tracker::take_gone(const std::string& environment, Time now) {
  harmless_.erase(environment);
  for (const std::int64_t id : HistoryWriter(database_).record_gone(environment, now)) resolved_[id] = {};
}

Tracker::Taken Tracker::take(const Snapshot& snapshot, Time since, Time now, Witnessed witnessed) {
  const std::string& path = snapshot.environment.path;
  Past past = History(database_).past(path);
  if (is_another(past, snapshot)) {
    take_gone(path, now);
    past = History(database_).past(path);
  }
  Comparison seen = compare(past, snapshot, judge(snapshot), now);
  const std::vector<Change> changes = seen.changes;
  if (snapshot.is_readable()) complete_fixes(seen.findings, snapshot);
  Recorded recorded =
      HistoryWriter(database_).record({snapshot, past, std::move(seen), now, since, witnessed});
  if (!changes.empty()) spdlog::debug("{}: {}", display_name(path), describe(changes, 8).str());

  append(opened_, recorded.opened);
  // A fault that only the run probe sees was mended by all that changed since its last run.
  const std::vector<Change> since_same_depth = changes_since(past, snapshot.depth, snapshot);
  for (const std::int64_t id : recorded.resolved) resolved_[id] = since_same_depth;
  for (const Change& change : changes) {
    if (touches_gpu_stack(snapshot, change)) harmless_[path].push_back(change);
  }
  if (status_of(recorded.findings) != Status::Ok ||
      std::ranges::any_of(recorded.findings, &Finding::is_regression) ||
      std::ranges::any_of(past.findings, &Finding::is_regression)) {
    harmless_.erase(path);
  }

  Taken taken{.findings = std::move(recorded.findings)};
  const std::optional<Baseline>& last = past.at(Depth::Read).last;
  taken.targets = count_targets(standing_sweep(past.last(Depth::Run), snapshot));
  taken.has_changed = !changes.empty() || !snapshot.usage.has_targets;
  taken.packages_changed = !only_packages(changes).empty();
  taken.has_new_inputs = last && last->snapshot->usage.digest != snapshot.usage.digest;
  taken.needs_run = needs_run(past, snapshot, taken.findings);
  return taken;
}

News Tracker::recovery_of(const Incident& incident) const {
  if (incident.is_gone()) return News::Gone;
  for (const IncidentFinding& each : incident.findings) {
    if (!was_seen(each.closure)) continue;
    const auto checkup = History(database_).checkup(each.environment);
    const auto has_problem = [&](const Finding& other) {
      return other.subject == each.finding.subject && other.is_problem();
    };
    if (each.closure == Closure::Removed || !checkup || std::ranges::any_of(checkup->findings, has_problem))
      return News::PartlyRecovered;
  }
  return News::Recovered;
}

std::vector<Announcement> Tracker::incident_news() {
  const History history(database_);
  std::vector<Announcement> news;
  for (const auto& [id, changes] : std::exchange(resolved_, {})) {
    const auto incident = history.incident(id);
    if (incident && !has(opened_, id)) news.push_back({recovery_of(*incident), incident, {}, changes});
  }
  for (const std::int64_t id : std::exchange(opened_, {})) {
    const auto incident = history.incident(id);
    if (incident && !incident->resolved_at) news.push_back({News::Broke, incident});
  }
  return news;
}

std::optional<Announcement> Tracker::healthy_news() {
  if (harmless_.empty()) return std::nullopt;
  Announcement announcement{.news = News::StillHealthy};
  for (const auto& [path, changes] : std::exchange(harmless_, {})) {
    announcement.environments.push_back(path);
    for (const Change& change : changes) add_once(announcement.changes, change);
  }
  return announcement;
}

}  // namespace gpuvigil
