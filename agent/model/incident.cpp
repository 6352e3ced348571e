#include "model/incident.hpp"

#include "messages/messages.hpp"
#include "model/names.hpp"

namespace gpuvigil {

Message Remedy::describe() const {
  const Message what = msg("act." + name_of(act));
  return changes.empty() ? what : msg("act.with", {what, gpuvigil::describe(changes, 3)});
}

std::vector<Change> Incident::changes() const {
  std::vector<Change> all;
  for (const IncidentFinding& each : findings) {
    if (!each.finding.cause) continue;
    for (const Change& change : each.finding.cause->changes) add_once(all, change);
  }
  return all;
}

std::string Incident::affected() const {
  Messages names;
  for (const IncidentFinding& each : findings) {
    // A fault of the machine is named by what it breaks in an environment, where it does.
    const auto repeats_it = [&](const IncidentFinding& other) {
      return !other.environment.empty() && other.finding.code == each.finding.code;
    };
    if (!each.environment.empty() || std::ranges::none_of(findings, repeats_it))
      add_once(names, each.finding.affected);
  }
  return listed(names, 3).str();
}

std::string Incident::places() const {
  Strings names;
  for (const IncidentFinding& each : findings) {
    if (!each.environment.empty()) add_once(names, display_name(each.environment));
  }
  if (!host.empty()) return names.empty() ? host : say("host.place", {listed(names, 3), host});
  return names.empty() ? display_name({}) : listed(names, 3).str();
}

bool Incident::is_gone() const {
  return std::ranges::all_of(findings, [](const IncidentFinding& each) { return !was_seen(each.closure); });
}

bool Incident::is_dropped() const {
  return is_gone() &&
         std::ranges::find(findings, Closure::Dropped, &IncidentFinding::closure) != findings.end();
}

std::string Incident::ending() const {
  if (is_dropped()) return say("incident.dropped", {affected(), places()});
  if (is_gone()) return say("incident.gone", {affected(), places()});
  if (std::ranges::all_of(findings, was_seen, &IncidentFinding::closure))
    return say("incident.resolved", {affected(), places()});
  Incident checked = *this;
  std::erase_if(checked.findings, [](const IncidentFinding& each) { return !was_seen(each.closure); });
  return checked.ending();
}

std::string Incident::headline() const {
  const Finding& first = findings.front().finding;
  const std::vector<Change> blamed = changes();
  const Messages words = {describe(blamed, 2), affected(), places(), first.summary};
  const bool is_new = std::ranges::any_of(blamed, [&](const Change& change) {
    return change.kind == ChangeKind::Package && change.name == first.subject && change.before.empty();
  });
  if (is_new && info_of(first.code).about != About::Imports) return say("incident.new", words);
  if (first.severity != Severity::Error)
    return first.summary.empty() ? say("incident.affects", words) : say("incident.lost", words);
  if (first.cause && !first.cause->narrowed && blamed.size() > 1) return say("incident.one-of", words);
  const Change& change = blamed.front();
  if (change.kind != ChangeKind::Package || change.before.empty() || change.after.empty())
    return say("incident.broke-when", words);
  const auto is_its_own = [&](const IncidentFinding& each) {
    return each.finding.subject == change.name && each.finding.affected.str().ends_with(" " + change.after);
  };
  if (blamed.size() == 1 && !change.is_reinstall() && std::ranges::all_of(findings, is_its_own))
    return say("incident.broke-itself", {change.name, places(), change.before, change.after});
  return say("incident.broke", words);
}

}  // namespace gpuvigil
