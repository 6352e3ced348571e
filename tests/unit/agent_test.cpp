// When the agent scans, and what it announces, on a machine in memory.
#include <spdlog/spdlog.h>

#include "app/agent.hpp"
#include "memory_world.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

/// Two projects, each with a package that needs NumPy 1, under an agent whose scans take 100 ms.
class Watching {
 protected:
  Watching() {
    spdlog::set_level(spdlog::level::off);
    world.perform = [this](const Job& job) {
      const std::string& path = job.scan.environment.path;
      if (job.scan.depth == Depth::Run) runs.push_back(path);
      return std::pair(result_of(job.scan), job.scan.depth == Depth::Run ? run_time : scan_time);
    };
    agent.on_report = [this](const Report& latest) { report = latest; };
    agent.on_announcement = [this](const Announcement& each) { news.push_back(each); };
    agent.start();
    world.pass(1min);
    runs.clear();
  }

  JobResult result_of(const ScanRequest& request) {
    const std::string& path = request.environment.path;
    Snapshot snapshot{.environment = request.environment, .depth = request.depth, .numpy = {numpy[path]}};
    if (path.empty()) return {.outcome = JobOutcome::Done, .fingerprint = "1", .snapshot = snapshot};
    snapshot.packages = {{"cupy", "1"}};
    if (!numpy[path].empty()) snapshot.add({"numpy", numpy[path]});
    snapshot.frameworks = {{.module = "cupy", .title = "CuPy", .package = "cupy"}};
    snapshot.numpy.uses = {{"cupy", {"x.so"}}};
    snapshot.usage.has_targets = true;
    return {.outcome = JobOutcome::Done,
            .fingerprint = "1",
            .watches = {{path + "/site", {{"*"}, true, true}}},
            .snapshot = snapshot};
  }

  /// As uv does it, which is done before anyone looks for its process.
  void put_numpy(const std::string& path, const std::string& version) {
    numpy[path] = version;
    world.files.put(path + "/site/numpy.dist-info/INSTALLER", "uv");
    world.watcher.changed({path + "/site", "numpy.dist-info", true});
  }

  void start_installer(const std::string& line, const std::string& folder) {
    world.running = {{.id = 7, .command = split(line, ' ')}};
    world.folders[7] = folder;
  }

  const EnvironmentReport& report_of(const std::string& path) {
    return *first_where(report.environments,
                        [&](const EnvironmentReport& each) { return each.path == path; });
  }

  const std::string a = "/a/.venv";
  const std::string b = "/b/.venv";
  StringMap numpy = {{a, "1.26"}, {b, "1.26"}};
  Duration scan_time = 100ms;
  Duration run_time = 10s;
  MemoryWorld world;
  Database database = *Database::open(":memory:", Access::Write);
  Agent agent{world, world, database, {.environments = {{a, a}, {b, b}}, .inherit_variables = true}};
  Report report;
  std::vector<Announcement> news;
  Strings runs;
};

TEST_CASE_FIXTURE(Watching, "nothing is judged while an installer is at work, however long it is silent") {
  start_installer("uv sync", "/a");
  put_numpy(a, "2.1");
  world.pass(50s);
  put_numpy(a, "1.25");
  world.running.clear();
  world.pass(1min);
  REQUIRE(news.size() == 1);
  CHECK(news[0].news == News::StillHealthy);
  CHECK(describe(news[0].changes, 9).str() == "numpy 1.26 → 1.25");
}

TEST_CASE_FIXTURE(Watching, "a stalled installer holds up only its own environment, whose status says so") {
  start_installer("uv sync", "/a");
  put_numpy(a, "2.1");
  put_numpy(b, "2.1");
  world.pass(2s);
  REQUIRE(news.size() == 1);
  CHECK(news[0].incident->places() == "b/.venv");
  CHECK(report_of(a).waiting.str().starts_with("Waiting for uv (process 7)"));
  CHECK_FALSE(report_of(b).waiting.str().starts_with("Waiting"));
  world.pass(2min);
  CHECK(report_of(a).status() == Status::Broken);
  CHECK(report_of(a).waiting.empty());
}

TEST_CASE_FIXTURE(Watching, "an uninstall is an incident only if no install follows") {
  put_numpy(a, "");
  world.pass(4s);
  CHECK(news.empty());
  bool follows = false;
  SUBCASE("none follows") {}
  SUBCASE("one follows") { follows = true; }
  if (follows) put_numpy(a, "1.25");
  world.pass(1min);
  CHECK(news.at(0).news == (follows ? News::StillHealthy : News::Broke));
}

TEST_CASE_FIXTURE(Watching, "one change in two environments is one toast") {
  put_numpy(a, "2.1");
  put_numpy(b, "2.1");
  world.pass(1min);
  REQUIRE(news.size() == 1);
  CHECK(news[0].incident->places() == "a/.venv and b/.venv");
}

TEST_CASE_FIXTURE(Watching,
                  "the run probe waits for the mains unless packages have changed, and an event ends it") {
  world.battery = true;
  agent.check_now();
  world.pass(10min);
  CHECK(runs.empty());
  CHECK_FALSE(report.scanning);
  put_numpy(a, "1.25");
  world.pass(2s);
  CHECK(runs == Strings{a});
  put_numpy(a, "1.24");
  world.pass(20s);
  CHECK(runs == Strings{a, a});
  world.battery = false;
  world.pass(2min);
  CHECK(runs == Strings{a, a, b});
}

TEST_CASE_FIXTURE(Watching, "a sweep that is only routine makes way for one after an install") {
  agent.check_now();
  world.pass(1s);
  put_numpy(b, "1.25");
  world.pass(2s);
  CHECK(runs == Strings{a, b});
  world.pass(30s);
  CHECK(runs == Strings{a, b, a});
}

TEST_CASE_FIXTURE(Watching,
                  "after an install nothing is ok until it is tried, and no long test holds up another") {
  run_time = 1h;
  put_numpy(a, "1.25");
  world.pass(10s);
  CHECK(report_of(a).status() == Status::Unknown);
  run_time = 1s;
  put_numpy(b, "1.25");
  world.pass(5s);
  CHECK(runs == Strings{a, b});
  CHECK(report_of(a).status() == Status::Unknown);
  CHECK(report_of(b).status() == Status::Ok);
}

TEST_CASE_FIXTURE(Watching, "a change that sends no event is found by the recheck") {
  numpy[a] = "2.1";
  world.pass(10min);
  CHECK(news.empty());
  world.pass(6min);
  CHECK(report_of(a).status() == Status::Broken);
}

TEST_CASE_FIXTURE(Watching, "a scan that never ends leaves its environment unknown") {
  scan_time = 24h;
  put_numpy(a, "1.25");
  world.pass(5min);
  CHECK(report_of(a).status() == Status::Unknown);
  CHECK(report_of(b).status() == Status::Ok);
}

TEST_CASE_FIXTURE(Watching, "what changes during a pause is found on resuming") {
  agent.set_paused(true);
  put_numpy(a, "2.1");
  world.pass(1h);
  CHECK(news.empty());
  agent.set_paused(false);
  world.pass(2s);
  CHECK(news.size() == 1);
}

}  // namespace

}  // namespace gpuvigil
