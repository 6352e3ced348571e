#include "hosts/protocol.hpp"

namespace gpuvigil {
namespace {

constexpr std::string_view line_mark = "@@gpuvigil-relay ";

RelayLine read_line(std::string_view text) {
  // Whatever walks a document recursively would run out of stack on a deep one. A relay sends its messages as
  // text, and one that is still to be filled in could expand to any size.
  constexpr int deepest = 20;
  bool refused = false;
  const Json::parser_callback_t limit = [&](int depth, Json::parse_event_t event, Json& parsed) {
    refused = refused || depth > deepest || (event == Json::parse_event_t::key && parsed == "$message");
    return !refused;
  };
  Json fields = Json::parse(text, limit, false);
  if (refused || !fields.is_object() || !fields["relay"].is_number_integer()) return {};
  if (fields["relay"] != relay_version) return {LineState::Newer};
  if (!fields["kind"].is_string()) return {};
  return {LineState::Good, std::move(fields)};
}

/// Restores what this program takes for granted of its own findings.
void make_whole(Finding& finding) {
  if (finding.cause && finding.cause->changes.empty()) finding.cause.reset();
  std::erase_if(finding.fixes, [](const Fix& fix) { return fix.commands.empty(); });
}

template <class T>
std::optional<T> converted(const Json& json) {
  try {
    return json.is_object() ? std::optional(json.get<T>()) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string encode_line(Json fields) {
  fields["relay"] = relay_version;
  // The first newline ends a line that a login script has left open.
  return "\n" + std::string(line_mark) + ascii_json(dump_stored(fields)) + "\n";
}

bool may_relay(const std::string& kind, const std::string& route) {
  if (kind == "post") return has(Strings{"check", "mute", "unmute"}, route);
  const bool is_incident = route.starts_with("incidents/") &&
                           after(route, "/").find_first_not_of("0123456789") == std::string::npos;
  return kind == "get" &&
         (is_incident ||
          has(Strings{"timeline", "health", "scans", "diff", "environment", "mending"}, route));
}

std::vector<RelayLine> LineReader::take(std::string_view bytes) {
  std::vector<RelayLine> lines;
  while (!bytes.empty()) {
    const size_t end = bytes.find('\n');
    if (!skipping_) line_ += bytes.substr(0, end);
    const bool is_marked = line_.starts_with(line_mark);
    if (line_.size() > (is_marked ? longest : line_mark.size())) {
      if (is_marked) lines.emplace_back();
      skipping_ = true;
      std::string().swap(line_);
    }
    if (end == std::string_view::npos) break;
    if (is_marked && !skipping_) lines.push_back(read_line(std::string_view(line_).substr(line_mark.size())));
    std::string().swap(line_);
    skipping_ = false;
    bytes.remove_prefix(end + 1);
  }
  return lines;
}

std::optional<Report> report_from(const Json& json) {
  auto report = json.contains("environments") ? converted<Report>(json) : std::nullopt;
  if (!report) return std::nullopt;
  for (Finding& finding : report->machine.findings) make_whole(finding);
  for (EnvironmentReport& environment : report->environments) {
    for (Finding& finding : environment.findings) make_whole(finding);
  }
  return report;
}

std::optional<Incident> incident_from(const Json& json) {
  auto incident = converted<Incident>(json);
  if (!incident) return std::nullopt;
  for (IncidentFinding& each : incident->findings) make_whole(each.finding);
  return incident->changes().empty() ? std::nullopt : incident;
}

}  // namespace gpuvigil
