// `history` and `diff`.
#include "history/history.hpp"

#include <set>
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "compare/diff.hpp"
#include "history/scan_diff.hpp"
#include "hosts/protocol.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/system.hpp"
#include "server/http.hpp"

namespace gpuvigil {
namespace {

using Comparison = std::pair<StoredScan, StoredScan>;

std::string when(Time time) { return os::local_time(time, "%Y-%m-%d %H:%M:%S"); }

/// What the running agent gets from a host's.
Result<Json> ask_host(const std::string& host, const std::string& route, StringMap query) {
  const auto port = agent_port(Folders::locate());
  if (!port) return Error{"the agent is not running on this machine"};
  query["host"] = host;
  const auto reply = call_agent(*port, Method::Get, "/api/v1/" + route, query);
  if (!reply) return reply.error();
  Json body = parse_object(reply->body);
  if (reply->status != 200)
    return Error{body["error"].is_string() ? body["error"].get<std::string>() : "it gave no answer"};
  return body;
}

Result<std::vector<Event>> events_on(const std::string& host, const Arguments& arguments) {
  StringMap query = {{"limit", std::to_string(std::min(arguments.limit, 1000))}};
  if (!arguments.environments.empty()) query["environment"] = arguments.environments[0];
  const auto body = ask_host(host, "timeline", query);
  if (!body) return body.error();
  try {
    auto events = body->at("events").get<std::vector<Event>>();
    for (Event& event : events) event.host = host;
    return events;
  } catch (const Json::exception&) {
    return Error{msg("host.unreadable")};
  }
}

std::optional<Incident> incident_of(const Event& event, std::optional<Database>& database) {
  if (event.host.empty()) return History(database.value()).incident(event.incident);
  const auto body = ask_host(event.host, "incidents/" + std::to_string(event.incident), {});
  return body && body->contains("incident") ? incident_from(body->at("incident")) : std::nullopt;
}

void print_event(const Event& event, const std::optional<Incident>& incident) {
  const bool change = event.kind == EventKind::Changed;
  const std::string number =
      change ? "scan " + std::to_string(event.scan) : "incident " + std::to_string(event.incident);
  const Style style = change                              ? Style::Plain
                      : event.kind == EventKind::Opened   ? Style::Red
                      : event.kind == EventKind::Resolved ? Style::Green
                                                          : Style::Dim;
  print(when(event.at) + "  " + padded(name_of(event.kind), 10) + padded(number, 13) +
            (event.host.empty() ? "" : "[" + after(event.host, ":") + "] ") +
            (change ? display_name(event.environment) + ": " : "") + event.summary,
        style);

  if (event.mended_by)
    print(std::string(21, ' ') + say("incident.mended-by", {event.mended_by->describe()}), Style::Dim);
  if (!incident || incident->resolved_at) return;
  const std::vector<Fix>& fixes = incident->findings.front().finding.fixes;
  if (!fixes.empty())
    print(std::string(21, ' ') + fixes[0].summary.str() + ": " + fixes[0].line(), Style::Bold);
}

Result<std::vector<Comparison>> comparisons_for(const History& history, const Arguments& arguments) {
  std::vector<StoredScan> scans;
  for (const std::int64_t id : arguments.scans) {
    auto scan = history.scan(id);
    if (!scan)
      return Error{"there is no scan " + std::to_string(id) + "; `gpuvigil history` gives their numbers"};
    scans.push_back(std::move(*scan));
  }

  Strings paths;
  for (const std::string& typed : arguments.environments) paths.push_back(environment_key(typed));
  for (const StoredScan& scan : paths.empty() ? std::vector<StoredScan>() : scans) {
    if (has(paths, scan.environment)) continue;
    return Error{"scan " + std::to_string(scan.id) + " is of " +
                 (scan.environment.empty() ? display_name("") : scan.environment) + ", not of " +
                 join(paths, " or ") +
                 "; `gpuvigil history --env PATH` gives the numbers of an environment's scans"};
  }
  if (scans.size() == 2) return std::vector<Comparison>{{scans[0], scans[1]}};
  if (paths.empty()) {
    paths = history.watched();
    paths.emplace_back();  // The machine.
  }
  if (arguments.compare && arguments.environments.size() != 2) return Error{"--compare takes two --env"};
  for (const std::string& path : arguments.scans.empty() ? paths : Strings()) {
    auto last = history.scan_before(path, 0);
    if (last) scans.push_back(std::move(*last));
    if (!last && !arguments.environments.empty()) return Error{"the history has nothing about " + path};
  }
  if (arguments.compare) return std::vector<Comparison>{{scans[0], scans[1]}};
  std::vector<Comparison> comparisons;
  for (const StoredScan& scan : scans) {
    if (auto earlier = history.scan_before(scan.environment, scan.id))
      comparisons.emplace_back(std::move(*earlier), scan);
  }
  return comparisons;
}

}  // namespace

Exit show_history(const Arguments& arguments) {
  if (arguments.environments.size() > 1) return Error{"history takes one --env"};
  auto database = open_history(Folders::locate());
  if (!database) return database.error();
  const auto environment = arguments.environments.empty()
                               ? std::nullopt
                               : std::optional(environment_key(arguments.environments[0]));
  std::vector<Event> events;
  if (database->has_value() && arguments.host.empty())
    events = History(database->value()).timeline(arguments.limit, environment);
  const auto choices = load_choices(Folders::locate());
  const Strings hosts = !arguments.host.empty()   ? Strings{arguments.host}
                        : choices && !environment ? choices->hosts
                                                  : Strings();
  for (const std::string& host : hosts) {
    const auto more = events_on(host, arguments);
    if (!more && !arguments.host.empty()) return Error{host + ": " + more.error().message.str()};
    if (!more)
      os::write_text(
          os::Stream::Error,
          printable("The history of " + host + " is left out: " + more.error().message.str()) + "\n");
    if (more) append(events, *more);
  }
  // One machine's events keep their own order, which outlasts a clock that was set back.
  if (!hosts.empty()) std::ranges::stable_sort(events, std::greater(), &Event::at);
  events.resize(std::min(events.size(), static_cast<size_t>(arguments.limit)));
  if (arguments.json) {
    print_json(dump({{"schema", 1}, {"events", events}}, 2));
    return 0;
  }
  if (events.empty()) print("Nothing has been recorded. The agent (`gpuvigil run`) writes the history.");
  std::set<std::pair<std::string, std::int64_t>> ended;
  for (const Event& event : events) {
    if (event.kind > EventKind::Opened && event.kind != EventKind::Rehearsed)
      ended.emplace(event.host, event.incident);
  }
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const bool is_open = event->kind == EventKind::Opened && !ended.contains({event->host, event->incident});
    print_event(*event, is_open ? incident_of(*event, *database) : std::nullopt);
  }
  return 0;
}

Exit show_diff(const Arguments& arguments) {
  auto database = open_history(Folders::locate());
  if (!database) return database.error();
  if (!database->has_value()) return Error{"there is no history yet; the agent (`gpuvigil run`) writes it"};
  const auto comparisons = comparisons_for(History(database->value()), arguments);
  if (!comparisons) return comparisons.error();

  Json diffs = Json::array();
  for (const auto& [from, to] : *comparisons) {
    if (arguments.json) {
      diffs.push_back(comparison_as_json(from, to));
      continue;
    }
    const std::vector<Change> changes = changes_between(from, to);
    const std::string other = from.environment == to.environment ? "" : " of " + display_name(to.environment);
    print(display_name(from.environment) + ": scan " + std::to_string(from.id) + " (" + when(from.at) +
              ") → scan " + std::to_string(to.id) + other + " (" + when(to.at) + ")",
          Style::Bold);
    for (const Change& change : changes)
      print("  " + padded(name_of(change.kind), 14) + describe(change).str());
    if (changes.empty()) print("  No difference.");
  }
  if (arguments.json) print_json(dump({{"schema", 1}, {"diffs", diffs}}, 2));
  if (!arguments.json && comparisons->empty())
    print(arguments.scans.empty() ? "Nothing has changed since the first scan."
                                  : "That is a first scan, so there is no earlier one to compare it with.");
  return 0;
}

}  // namespace gpuvigil
