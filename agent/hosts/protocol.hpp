#pragma once

#include "model/json.hpp"

namespace gpuvigil {

/// What `gpuvigil relay` and the desktop's agent say to each other: one JSON object to a line, after a mark
/// that tells it from whatever a login prints. `relay` is the version, which changes only if an older side
/// would misread a line.
///
///     from the relay:  {"relay": 1, "kind": "status", "report": {...}}     at first, and after each change
///                      {"relay": 1, "kind": "no-agent"}
///                      {"relay": 1, "kind": "leaving"}                     the user has left a WSL
///                      distribution
///                      {"relay": 1, "kind": "reply", "id": 7, "status": 200, "body": {...}}
///     to the relay:    {"relay": 1, "kind": "get" or "post", "id": 7, "route": "timeline", "query": {...}}
///                      {"relay": 1, "kind": "speak", "language": "zh"}      at first, and after a change
///
/// The host makes the prose, in the reader's language, since the two sides' catalogues may be of different
/// releases.

constexpr int relay_version = 1;

std::string encode_line(Json fields);

/// Whether the relay passes that request on to its agent. None can make it run anything new.
bool may_relay(const std::string& kind, const std::string& route);

enum class LineState { Good, Unreadable, Newer };

struct RelayLine {
  LineState state = LineState::Unreadable;
  Json fields;
};

/// Cuts a stream into lines, and keeps those with the mark.
class LineReader {
 public:
  static constexpr size_t longest = size_t{16} << 20;

  std::vector<RelayLine> take(std::string_view bytes);

 private:
  std::string line_;
  bool skipping_ = false;  ///< The rest of a line that is too long.
};

/// Each gives nothing for a document that is not one. What they give is safe to show.
std::optional<Report> report_from(const Json& json);
std::optional<Incident> incident_from(const Json& json);

}  // namespace gpuvigil
