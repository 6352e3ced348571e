#include "settings/settings.hpp"

#include "workshop.hpp"

namespace gpuvigil {
namespace {

std::string complaint(const std::string& text) {
  return parse_settings(text, "s.toml").error().message.str();
}

TEST_CASE("settings are read as people save them") {
  const auto settings =
      parse_settings("\xEF\xBB\xBF# 设置\r\n  Port = 16006  \r\n\r\nNOTIFY_HEALTHY=false", "s.toml");
  REQUIRE(settings);
  CHECK(settings->port == 16006);
  CHECK_FALSE(settings->notify_healthy);
  CHECK(settings->notify);
}

TEST_CASE("a wrong setting is named with its line") {
  CHECK(complaint("\nprot = 1").starts_with("s.toml, line 2: there is no setting \"prot\""));
  CHECK(complaint("port = 70000").starts_with("s.toml, line 1: port must be a whole number from 1 to 65535"));
  CHECK(contains(complaint("shell = 'bash'"), R"("powershell" or "cmd")"));
  CHECK(contains(complaint("notify = 'no'"), "true or false"));
  CHECK(contains(complaint("port = 1\nPort = 2"), "set twice"));
  CHECK(contains(complaint("metrics_file = 'a.prom'"), "full path"));
  CHECK(contains(complaint("metrics_file = '~/textfiles'"), "ends in .prom"));
  CHECK(contains(complaint("on_regression = ['mail', 'me']"), "one text"));
  CHECK(complaint("\n\nport 1").starts_with("s.toml, line 3"));
}

TEST_CASE_FIXTURE(Workshop, "a settings file may be absent, but not huge or a folder") {
  CHECK(load_settings(path("absent"))->run_probes);
  CHECK(contains(load_settings(write("huge", std::string(2 << 20, ' '))).error().message.str(), "1 MiB"));
  CHECK(contains(load_settings(path(".")).error().message.str(), "not a file"));
}

}  // namespace
}  // namespace gpuvigil
