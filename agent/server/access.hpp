#pragma once

#include <string>

namespace gpuvigil {

/// The parts of a request that decide whether it may be served. Absent headers are empty.
struct Visit {
  std::string method;
  std::string path;
  std::string host;
  std::string origin;
  std::string fetch_site;
  bool own_user = false;  ///< The socket's other end belongs to this user or to root.
};

/// Why the request is refused; empty if it is not.
std::string refusal(const Visit& visit);

}  // namespace gpuvigil
