#include "history/journal.hpp"

#include "history/history.hpp"
#include "history/snapshot_store.hpp"
#include "model/json.hpp"
#include "model/paths.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

std::int64_t stored(Time time) { return time.time_since_epoch().count(); }

/// A change of the machine shows in every environment's snapshot, and belongs in the timeline once.
std::vector<Change> own_changes(const Snapshot& snapshot, std::vector<Change> changes) {
  if (snapshot.environment.is_machine()) return changes;
  const bool moved_libraries =
      std::ranges::any_of(changes, [](const Change& each) { return each.kind == ChangeKind::Library; });
  std::erase_if(changes, [&](const Change& change) {
    if (change.kind == ChangeKind::Variable)
      return !moved_libraries && !paths::is_within(change.where, snapshot.environment.prefix);
    return change.kind == ChangeKind::Toolkit || change.kind == ChangeKind::LoaderCache ||
           change.kind == ChangeKind::Driver;
  });
  return changes;
}

/// What an incident's headline is made of.
std::string outline_of(const Finding& value) {
  Json json;
  GPUVIGIL_EACH(GPUVIGIL_PUT, severity, subject, affected, framework);
  if (value.cause) json["cause"] = {{"changes", value.cause->changes}, {"narrowed", value.cause->narrowed}};
  return dump_stored(json);
}

bool overlap(const std::vector<Change>& some, const std::vector<Change>& others) {
  return std::ranges::any_of(some, [&](const Change& a) {
    return std::ranges::any_of(others, [&](const Change& b) {
      return a.kind == b.kind && a.name == b.name && (a.kind != ChangeKind::Package || a.after == b.after);
    });
  });
}

}  // namespace

void Journal::save_events(EventKind kind, const std::vector<std::int64_t>& incidents, Time at) {
  for (const std::int64_t id : incidents)
    database_.run("INSERT INTO events VALUES (NULL, ?, ?, ?, NULL)", {stored(at), name_of(kind), id});
}

void Journal::save_scan(const std::string& environment, Time at, std::int64_t snapshot,
                        const std::vector<Change>& changes) {
  database_.run("INSERT INTO scans (environment, at, snapshot) VALUES (?, ?, ?)",
                {environment, stored(at), snapshot});
  const std::int64_t scan = database_.run("SELECT last_insert_rowid()").at(0).number(0);
  if (!changes.empty())
    database_.run("INSERT INTO events VALUES (NULL, ?, 'changed', ?, ?)", {stored(at), scan, environment});
  for (const Change& change : changes) {
    database_.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)",
                  {scan, name_of(change.kind), change.name, change.before, change.after, change.where});
  }
}

void Journal::save_baselines(const Entry& entry, std::int64_t snapshot) {
  Strings checked = finding_codes();
  std::erase_if(checked, [&](const std::string& code) { return has(entry.verdict.unchecked, code); });
  // A run that was obscured is no baseline: what it hid would later be blamed on the change that mends it.
  const Depth reached = entry.verdict.run_obscured ? Depth::Load : entry.snapshot.depth;
  const auto replaced = database_.run("SELECT snapshot FROM baselines WHERE environment = ?",
                                      {entry.snapshot.environment.path});
  for (std::int64_t depth = 0; depth <= static_cast<int>(reached); ++depth) {
    database_.run("INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?)",
                  {entry.snapshot.environment.path, depth, snapshot, stored(entry.at), join(checked, " ")});
  }
  for (const auto& row : replaced) release_snapshot(database_, row.number(0));
}

std::int64_t Journal::incident_for(const Finding& finding, const Entry& entry, Recorded& recorded) {
  if (!recorded.opened.empty()) return recorded.opened.front();
  for (const auto& row :
       database_.run("SELECT id FROM incidents WHERE resolved_at IS NULL AND opened_at BETWEEN ? AND ?",
                     {stored(entry.since), stored(entry.at)})) {
    const auto incident = History(database_).incident(row.number(0));
    if (incident && finding.cause && overlap(incident->changes(), finding.cause->changes))
      return incident->id;
  }
  database_.run("INSERT INTO incidents (opened_at) VALUES (?)", {stored(entry.at)});
  recorded.opened.push_back(database_.run("SELECT last_insert_rowid()").at(0).number(0));
  return recorded.opened.front();
}

std::vector<std::int64_t> Journal::close_findings(const std::string& environment,
                                                  const std::vector<Finding>& still, Time at) {
  for (const auto& row :
       database_.run("SELECT rowid, code, subject FROM incident_findings WHERE open AND environment = ?",
                     {environment})) {
    const bool lasts = std::ranges::any_of(still, [&](const Finding& each) {
      return each.regression && each.code == row.text(1) && each.subject == row.text(2);
    });
    if (!lasts) database_.run("UPDATE incident_findings SET open = 0 WHERE rowid = ?", {row.number(0)});
  }
  std::vector<std::int64_t> resolved;
  for (const auto& row : database_.run("SELECT id FROM incidents WHERE resolved_at IS NULL AND NOT EXISTS "
                                       "(SELECT 1 FROM incident_findings WHERE incident = id AND open)")) {
    database_.run("UPDATE incidents SET resolved_at = max(?, opened_at) WHERE id = ?",
                  {stored(at), row.number(0)});
    resolved.push_back(row.number(0));
  }
  save_events(EventKind::Resolved, resolved, at);
  return resolved;
}

Recorded Journal::record(Entry entry) {
  return database_.transaction([&] {
    const std::string& path = entry.snapshot.environment.path;
    const std::int64_t snapshot = save_snapshot(database_, entry.snapshot);
    const bool is_new =
        database_.run("SELECT 1 FROM environments WHERE path = ? AND present", {path}).empty();
    std::vector<Change> changes = own_changes(entry.snapshot, entry.changes);
    if (is_new && !path.empty()) changes.insert(changes.begin(), {ChangeKind::Environment, path, "", path});
    if (is_new || !entry.changes.empty()) save_scan(path, entry.at, snapshot, changes);
    save_baselines(entry, snapshot);
    database_.run(
        "INSERT INTO health SELECT ?1, ?2, ?3 WHERE ?3 IS NOT "
        "(SELECT status FROM health WHERE environment = ?1 ORDER BY rowid DESC LIMIT 1)",
        {path, stored(entry.at), name_of(status_of(entry.findings))});

    Recorded recorded;
    for (Finding& finding : entry.findings) {
      if (!finding.regression) continue;
      if (finding.incident == 0) finding.incident = incident_for(finding, entry, recorded);
      database_.run(
          "INSERT OR REPLACE INTO incident_findings VALUES (?, ?, ?, ?, 1, ?, ?)",
          {finding.incident, path, finding.code, finding.subject, outline_of(finding), dump_stored(finding)});
    }
    recorded.resolved = close_findings(path, entry.findings, entry.at);
    save_events(EventKind::Opened, recorded.opened, entry.at);
    database_.run("INSERT OR REPLACE INTO environments VALUES (?, 1, 1, ?, ?)",
                  {path, stored(entry.at), dump_stored(entry.findings)});
    recorded.findings = std::move(entry.findings);
    return recorded;
  });
}

void Journal::record_gone(const std::string& environment, Time at) {
  database_.transaction([&] {
    auto standing = History(database_).standing(environment);
    if (!standing) return Done{};
    std::erase_if(standing->findings, [](const Finding& finding) { return finding.regression; });
    save_scan(environment, at, save_snapshot(database_, standing->snapshot),
              {{ChangeKind::Environment, environment, environment, ""}});
    close_findings(environment, {}, at);
    database_.run("UPDATE environments SET present = 0, findings = ? WHERE path = ?",
                  {dump_stored(standing->findings), environment});
    return Done{};
  });
}

void Journal::set_watched(const Strings& environments) {
  database_.transaction([&] {
    for (const auto& row : database_.run("SELECT path, watched FROM environments WHERE path != ''")) {
      const std::int64_t watched = has(environments, row.text(0)) ? 1 : 0;
      if (watched != row.number(1))
        database_.run("UPDATE environments SET watched = ? WHERE path = ?", {watched, row.text(0)});
    }
    return Done{};
  });
}

}  // namespace gpuvigil
