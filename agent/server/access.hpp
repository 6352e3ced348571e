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
  std::string token;      ///< As the query or the header `Authorization` has it.
};

/// In a time that does not tell how much of it is right.
bool is_right(const std::string& given, const std::string& token);
/// Why the request is refused; empty if it is not. An empty `token` is one that nobody has.
std::string refusal(const Visit& visit, const std::string& token);

}  // namespace gpuvigil
