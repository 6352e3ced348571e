#include "explain/explain.hpp"

#include "explain/reading.hpp"
#include "installers/spelling.hpp"
#include "model/messages.hpp"
#include "model/paths.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

struct Tie {
  const Standing* standing;
  const Finding* finding;
};

/// Whether the finding on this machine accounts for those lines.
bool accounts_for(const Finding& finding, const Reading& reading) {
  std::string text_of_finding = finding.summary.str();
  for (const Message& line : finding.evidence) text_of_finding += "\n" + line.str();
  const std::string told = Log(text_of_finding).squeezed();
  const auto is_told = [&](const std::string& text) { return contains(told, lower(text)); };
  if (reading.finding.code == Code::HarmlessMessage) return false;
  if (finding.depth == Depth::Run && std::ranges::any_of(reading.lines, is_told)) return true;
  if (!has(reading.related, finding.code)) return false;
  // The driver's findings do not depend on the name that it was asked for by.
  return reading.libraries.empty() || is_driver_fault(finding.code) ||
         std::ranges::any_of(reading.libraries, is_told);
}

std::vector<Tie> ties_of(const Reading& reading, const std::vector<Standing>& standings) {
  std::vector<Tie> ties;
  for (const Standing& standing : standings) {
    for (const Finding& finding : standing.findings) {
      if (accounts_for(finding, reading)) ties.push_back({&standing, &finding});
    }
  }
  std::ranges::stable_sort(ties, std::greater(), [](const Tie& each) {
    return std::pair(each.finding->regression, each.finding->severity);
  });
  return ties;
}

Finding tied(const Reading& reading, const std::vector<Tie>& ties) {
  const Finding& here = *ties.front().finding;
  const std::string& path = ties.front().standing->snapshot.environment.path;
  Finding finding = here;
  finding.muted = false;
  finding.severity = std::max(here.severity, reading.finding.severity);
  if (!reading.finding.inconclusive) finding.summary = reading.finding.summary;
  finding.evidence = reading.finding.evidence;
  // In the place of the general account.
  finding.evidence.back() = path.empty() ? msg("log.here.machine", {here.summary})
                                         : msg("log.here", {display_name(path), here.summary});
  append(finding.evidence, here.evidence);
  Strings others;
  for (const Tie& tie : ties) {
    const std::string& other = tie.standing->snapshot.environment.path;
    if (other != path) add_once(others, display_name(other));
  }
  if (!others.empty()) finding.evidence.push_back(msg("log.also-in", {listed(others, 4)}));
  return finding;
}

/// Where this machine has a library that the log could not find.
Message whereabouts_of(const std::string& name, const std::vector<Standing>& standings) {
  Message elsewhere;
  for (const Standing& standing : standings) {
    const Snapshot& snapshot = standing.snapshot;
    for (const Framework& framework : snapshot.frameworks) {
      for (const Library& library : framework.libraries) {
        if (library.result().loads() && lower(library.result().name) == lower(name))
          return msg("log.found-now", {display_name(snapshot.environment.path), name, library.result().path});
      }
    }
    Strings files;
    for (const Copy& copy : snapshot.copies) files.push_back(copy.path);
    for (const Toolkit& toolkit : snapshot.machine.toolkits) files.push_back(toolkit.cupti);
    for (const std::string& file : files) {
      if (lower(paths::name(file)) == lower(name)) elsewhere = msg("log.lies-at", {name, file});
    }
  }
  return elsewhere;
}

Finding untied(const Reading& reading, const std::vector<Standing>& standings,
               const std::function<std::vector<Event>(const std::string&)>& events_of) {
  Finding finding = reading.finding;
  if (finding.code == Code::HarmlessMessage || finding.code == Code::OutOfMemory) return finding;
  Strings names;
  Command check = {standings.empty() ? "gpuvigil" : standings.front().snapshot.tools.self, "check", "--depth",
                   "run"};
  std::string path;
  for (const Standing& standing : standings) {
    if (standing.snapshot.environment.is_machine()) continue;
    path = standing.snapshot.environment.path;
    names.push_back(display_name(path));
  }
  const size_t count = finding.evidence.size();
  for (const std::string& library : reading.libraries) {
    if (Message place = whereabouts_of(library, standings); !place.empty())
      finding.evidence.push_back(std::move(place));
  }
  if (finding.evidence.size() == count && !reading.related.empty() && !names.empty())
    finding.evidence.push_back(msg("log.not-here", {listed(names, 3)}));
  if (names.size() == 1) {
    append(check, {"--env", path});
    const std::vector<Event> events = events_of(path);
    const Event* last = first_where(events, [](const Event& each) {
      return each.kind == EventKind::Changed && each.changes.front().kind != ChangeKind::Environment;
    });
    if (last != nullptr)
      finding.evidence.push_back(
          msg("log.last-change", {names[0], os::local_time(last->at, "%Y-%m-%d %H:%M"), last->summary}));
  }
  finding.fixes = {{msg("fix.check-running"), by_hand({check})}};
  spell_out(finding.fixes.front(), {});
  return finding;
}

}  // namespace

Strings mentioned_in(const Log& log, const Strings& environments) {
  // Python doubles the backslashes of a path in some messages.
  std::string text;
  for (const char c : log.squeezed()) {
    if (c != '\\' || !text.ends_with('/')) text += c == '\\' ? '/' : c;
  }
  Strings mentioned;
  for (const std::string& path : environments) {
    const std::string folder = Log(paths::folded(path)).squeezed();
    if (contains(text, folder + "/lib") || contains(text, folder + "/bin/") ||
        contains(text, folder + "/scripts/"))
      mentioned.push_back(path);
  }
  return mentioned;
}

std::vector<Finding> explain(const Log& log, const std::vector<Standing>& standings,
                             const std::function<std::vector<Event>(const std::string&)>& events_of) {
  std::vector<Finding> findings;
  std::vector<const Finding*> used;
  std::ptrdiff_t confirmed = 0;  // What is an error on this machine too stands before the rest.
  for (const Reading& reading : read_log(log)) {
    const std::vector<Tie> ties = ties_of(reading, standings);
    if (ties.empty()) {
      findings.push_back(untied(reading, standings, events_of));
    } else if (!has(used, ties.front().finding)) {  // One fault is told once, however many lines it caused.
      used.push_back(ties.front().finding);
      const bool is_error = ties.front().finding->severity == Severity::Error;
      findings.insert(is_error ? findings.begin() + confirmed++ : findings.end(), tied(reading, ties));
    }
  }
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& each) { return std::pair(each.severity, each.inconclusive); });
  return findings;
}

}  // namespace gpuvigil
