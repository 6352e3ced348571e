#include "history/journal.hpp"

#include "history/history.hpp"
#include "history/snapshot_store.hpp"
#include "history/weight.hpp"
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
  if (value.severity != Severity::Error) json["summary"] = value.summary;
  if (value.cause) {
    json["cause"] = {{"changes", value.cause->changes}, {"narrowed", value.cause->narrowed}};
    for (Json& change : json["cause"]["changes"]) change.erase("summary");  // It is made from the rest.
  }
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

void Journal::save_event(EventKind kind, std::int64_t incident, Time at) {
  database_.run("INSERT INTO events VALUES (NULL, ?, ?, ?, NULL)", {stored(at), name_of(kind), incident});
}

void Journal::save_health(const std::string& environment, const std::string& status, Time at) {
  database_.run(
      "INSERT INTO health SELECT ?1, ?2, ?3 WHERE ?3 IS NOT "
      "(SELECT status FROM health WHERE environment = ?1 ORDER BY rowid DESC LIMIT 1)",
      {environment, stored(at), status});
}

void Journal::save_scan(const std::string& environment, Time at, std::int64_t snapshot,
                        const std::vector<Change>& changes) {
  database_.run("INSERT INTO scans (environment, at, snapshot) VALUES (?, ?, ?)",
                {environment, stored(at), snapshot});
  const std::int64_t scan = database_.run("SELECT last_insert_rowid()").at(0).number(0);
  if (!changes.empty())
    database_.run("INSERT INTO events VALUES (NULL, ?, 'changed', ?, ?)", {stored(at), scan, environment});
  for (const Change& change : changes) {
    database_.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)",
                  {scan, name_of(change.kind), change.name, change.before, change.after, change.where,
                   change.wording ? dump_stored(*change.wording) : ""});
  }
}

void Journal::save_baselines(const std::string& environment, std::int64_t depth, const Baselines& baselines) {
  database_.run(
      "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?, ?, ?)",
      {environment, depth, baselines.last->id, stored(baselines.last->at), join(baselines.known_codes, " ")});
  database_.run("DELETE FROM held_baselines WHERE environment = ? AND depth = ?", {environment, depth});
  const auto hold = [&](const std::string& code, const std::string& subject, const Baseline& held) {
    database_.run("INSERT INTO held_baselines VALUES (?, ?, ?, ?, nullif(?, 0), ?)",
                  {environment, depth, code, subject, held.id, stored(held.at)});
  };
  for (const auto& [check, held] : baselines.skipped)
    hold(name_of(check.code), check.subject, held.value_or(Baseline()));
  for (const auto& [subject, held] : baselines.removed) hold("", subject, held);
  for (const auto& [statement, held] : baselines.worked) hold(held_for_target, statement, held);
}

void Journal::save_snapshot_of(const Entry& entry) {
  const std::string& path = entry.snapshot.environment.path;
  const Baseline scan{std::make_shared<Snapshot>(entry.snapshot), entry.at,
                      save_snapshot(database_, entry.snapshot)};
  const bool is_new = !entry.past.at(Depth::Read).last ||
                      database_.run("SELECT 1 FROM environments WHERE path = ? AND present", {path}).empty();
  std::vector<Change> changes =
      by_weight(own_changes(entry.snapshot, entry.changes), entry.snapshot, entry.advanced.findings);
  if (is_new && !path.empty()) changes.insert(changes.begin(), {ChangeKind::Environment, path, "", path});
  if (is_new || !entry.changes.empty()) save_scan(path, entry.at, scan.id, changes);

  const auto replaced = database_.run(
      "SELECT snapshot FROM baselines WHERE environment = ?1 "
      "UNION SELECT snapshot FROM held_baselines WHERE environment = ?1",
      {path});
  for (int depth = 0; depth <= static_cast<int>(entry.snapshot.depth); ++depth)
    save_baselines(path, depth,
                   next_baselines(static_cast<Depth>(depth), entry.past.at(static_cast<Depth>(depth)), scan,
                                  entry.verdict, entry.advanced));
  for (const auto& row : replaced) release_snapshot(database_, row.number(0));
}

bool Journal::is_open(std::int64_t incident) {
  return !database_.run("SELECT 1 FROM incidents WHERE id = ? AND resolved_at IS NULL", {incident}).empty();
}

std::int64_t Journal::incident_for(const Finding& finding, const Entry& entry, Recorded& recorded) {
  if (!recorded.opened.empty()) return recorded.opened.front();
  // What a deeper or a longer look finds of one change belongs to the incident that it has opened already.
  const auto same_change = database_.run(
      "SELECT id FROM incidents JOIN incident_findings ON incident = id WHERE resolved_at IS NULL AND "
      "environment = ?1 "
      "AND opened_at >= (SELECT at FROM scans WHERE environment = ?1 ORDER BY id DESC LIMIT 1) ORDER BY id "
      "DESC",
      {entry.snapshot.environment.path});
  if (!same_change.empty() && finding.depth == Depth::Run && finding.cause &&
      finding.cause->changes.front().kind != ChangeKind::Library)
    return same_change[0].number(0);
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
                                                  const std::function<Closure(const Check&)>& closure_of,
                                                  Time at) {
  for (const auto& row : database_.run("SELECT rowid, code, subject FROM incident_findings WHERE "
                                       "closure = 'open' AND environment = ?",
                                       {environment})) {
    const Closure closure = closure_of({from_name<Code>(row.text(1)).value_or(Code()), row.text(2)});
    if (closure == Closure::Open) continue;
    database_.run("UPDATE incident_findings SET closure = ? WHERE rowid = ?",
                  {name_of(closure), row.number(0)});
  }
  return end_incidents(at);
}

/// Those with a finding that has ended, and none open where a scan could end it.
std::vector<std::int64_t> Journal::end_incidents(Time at) {
  std::vector<std::int64_t> ended;
  for (const auto& row : database_.run(
           "SELECT id FROM incidents WHERE resolved_at IS NULL "
           "AND EXISTS (SELECT 1 FROM incident_findings WHERE incident = id AND closure != 'open') "
           "AND NOT EXISTS (SELECT 1 FROM incident_findings JOIN environments ON path = environment "
           "  WHERE incident = id AND closure = 'open' AND watched)")) {
    const std::int64_t id = ended.emplace_back(row.number(0));
    database_.run(
        "UPDATE incident_findings SET closure = 'unwatched' WHERE incident = ? AND closure = 'open'", {id});
    database_.run("UPDATE incidents SET resolved_at = max(?, opened_at) WHERE id = ?", {stored(at), id});
    const Incident incident = History(database_).incident(id).value();
    const EventKind unseen = incident.is_dropped() ? EventKind::Dropped : EventKind::Gone;
    save_event(incident.is_gone() ? unseen : EventKind::Resolved, id, at);
  }
  return ended;
}

Recorded Journal::record(Entry entry) {
  return database_.transaction([&] {
    const std::string& path = entry.snapshot.environment.path;
    if (entry.snapshot.is_readable()) save_snapshot_of(entry);
    Recorded recorded{.findings = std::move(entry.advanced.findings)};
    save_health(path, name_of(status_of(recorded.findings)), entry.at);
    for (Finding& finding : recorded.findings) {
      if (!finding.regression) continue;
      if (!is_open(finding.incident)) finding.incident = incident_for(finding, entry, recorded);
      // An earlier incident under the same check was about other imports, and those work again.
      if (info_of(finding.code).about == About::Imports) {
        database_.run(
            "UPDATE incident_findings SET closure = 'mended' WHERE closure = 'open' AND environment = ? AND "
            "code = ? AND subject = ? AND incident != ?",
            {path, name_of(finding.code), finding.subject, finding.incident});
      }
      database_.run("INSERT OR REPLACE INTO incident_findings VALUES (?, ?, ?, ?, ?, ?, 'open')",
                    {finding.incident, path, name_of(finding.code), finding.subject, outline_of(finding),
                     dump_stored(finding)});
    }
    database_.run(
        "INSERT OR REPLACE INTO environments VALUES (?, 1, 1, ?, ?, ?)",
        {path, stored(entry.at), dump_stored(recorded.findings), dump_stored(entry.advanced.dormant)});
    const auto closure_of = [&](const Check& check) {
      const Finding* still = finding_for(recorded.findings, check);
      if (still != nullptr && still->regression) return Closure::Open;
      const Finding* old = finding_for(entry.past.findings, check);
      if (old == nullptr || info_of(check.code).about != About::Imports)
        return has_subject(entry.snapshot, check) ? Closure::Mended : Closure::Removed;
      const bool lives_on = std::ranges::any_of(recorded.findings, [&](const Finding& each) {
        return each.regression && each.incident == old->incident;
      });
      if (lives_on || outcome_of(*old, entry.snapshot, entry.verdict) == Outcome::Passed)
        return Closure::Mended;
      return is_test_label(old->targets.front()) &&
                     entry.snapshot.sweep.target(old->targets.front()) == nullptr
                 ? Closure::Dropped
                 : Closure::Removed;
    };
    recorded.resolved = close_findings(path, closure_of, entry.at);
    for (const std::int64_t id : recorded.opened) save_event(EventKind::Opened, id, entry.at);
    return recorded;
  });
}

std::vector<std::int64_t> Journal::record_gone(const std::string& environment, Time at) {
  return database_.transaction([&] {
    if (database_.run("SELECT 1 FROM environments WHERE path = ? AND present", {environment}).empty())
      return std::vector<std::int64_t>();
    Past past = History(database_).past(environment);
    if (const auto& last = past.at(Depth::Read).last)
      save_scan(environment, at, save_snapshot(database_, *last->snapshot),
                {{ChangeKind::Environment, environment, environment, ""}});
    save_health(environment, "gone", at);
    append(past.dormant, past.findings);
    database_.run(
        "UPDATE environments SET present = 0, checked_at = ?, findings = '[]', dormant = ? WHERE path = ?",
        {stored(at), dump_stored(past.dormant), environment});
    return close_findings(environment, [](const Check&) { return Closure::Gone; }, at);
  });
}

void Journal::set_watched(const Strings& environments, Time at) {
  database_.transaction([&] {
    for (const auto& row : database_.run("SELECT path, watched FROM environments WHERE path != ''")) {
      const std::int64_t watched = has(environments, row.text(0)) ? 1 : 0;
      if (watched != row.number(1))
        database_.run("UPDATE environments SET watched = ? WHERE path = ?", {watched, row.text(0)});
    }
    return end_incidents(at);
  });
}

}  // namespace gpuvigil
