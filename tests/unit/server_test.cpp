#include "server/access.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

bool served(const char* method, const char* path, const char* host, const char* origin = "",
            const char* site = "") {
  return refusal({method, path, host, origin, site, true}, "right").empty();
}

TEST_CASE("only loopback's own names are served") {
  for (const char* host : {"localhost", "LOCALHOST:1", "127.0.0.1:6006", "[::1]:6006"})
    CHECK(served("GET", "/", host));
  for (const char* host : {"", "localhost.evil.example", "localhost:1@evil.example", "127.0.0.11", "6006"}) {
    CHECK_FALSE(served("GET", "/", host));
  }
  CHECK_FALSE(refusal({"GET", "/", "localhost"}, "right").empty());
}

TEST_CASE("only what has a program run needs the token, and with no token nobody has it") {
  const auto is_served = [](const char* path, const char* given, const char* token = "right") {
    return refusal({"POST", path, "localhost", "", "", true, given}, token).empty();
  };
  CHECK(is_served("/api/v1/environments/untrust", ""));
  CHECK(is_served("/api/v1/environments/trust", "right"));
  for (const char* given : {"", "wrong", "righ", "right "})
    CHECK_FALSE(is_served("/api/v1/environments/test", given));
  CHECK_FALSE(is_served("/api/v1/environments/test", "", ""));
}

TEST_CASE("another site, or another port, may link to the page and do nothing else") {
  CHECK(served("GET", "/", "localhost:6006", "", "cross-site"));
  CHECK_FALSE(served("GET", "/api/v1/events", "localhost:6006", "", "cross-site"));
  CHECK_FALSE(served("POST", "/api/v1/stop", "localhost:6006", "http://localhost:8888"));
  CHECK_FALSE(served("POST", "/api/v1/stop", "localhost:6006", "null"));
  CHECK(served("POST", "/api/v1/stop", "localhost:6006", "http://localhost:6006", "same-origin"));
}

}  // namespace
}  // namespace gpuvigil
