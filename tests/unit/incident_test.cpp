// How incidents open, change and end: snapshots go through the rules into a history in memory.
#include "app/tracker.hpp"
#include "compare/diff.hpp"
#include "history/history.hpp"
#include "history/upgrade.hpp"
#include "history/writer.hpp"
#include "model/names.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

class Incidents {
 protected:
  /// PyTorch, and a CPU build of TensorFlow, on a machine with a GPU.
  Incidents() {
    now.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv, true};
    now.depth = Depth::Run;
    now.machine.driver = {.library = "/libcuda.so.1", .ending = Ending::Ok, .gpus = {{"GPU", "8.0"}}};
    now.packages = {{"kernels", "1"}, {"pip", "24"}, {"tensorflow", "2.15"}, {"torch", "2.5"}};
    now.frameworks = {{.module = "tensorflow", .title = "TensorFlow", .package = "tensorflow"},
                      {.module = "torch", .title = "PyTorch", .package = "torch", .backend = Backend::Cuda}};
    now.probed.runs = {{"tensorflow", {{ProbeStep::Import, Ending::Ok}}}, {"torch", {}, {"cuda:0"}}};
    computing(Ending::Ok);
    scan();
  }

  void computing(Ending ending, const std::string& message = "") {
    now.probed.runs[1].steps = {{ProbeStep::Import, Ending::Ok},
                                {ProbeStep::Devices, Ending::Ok},
                                {ProbeStep::Compute, ending, message}};
  }

  /// Gives the problems.
  std::vector<Finding> scan() {
    time += std::chrono::minutes(1);
    std::vector<Finding> findings = tracker.take(now, time, time).findings;
    std::erase_if(findings, [](const Finding& each) { return !each.is_problem(); });
    return findings;
  }

  std::vector<Finding> with_kernels(const std::string& version, Ending ending,
                                    const std::string& message = "") {
    now.packages[0].version = version;
    computing(ending, message);
    return scan();
  }

  std::string timeline() {
    Strings kinds;
    for (const Event& event : History(database).timeline(99, {}, Events::Incidents))
      kinds.insert(kinds.begin(), name_of(event.kind));
    return join(kinds, " ");
  }

  static std::string cause_of(const std::vector<Finding>& problems) {
    return describe(problems.at(0).cause.value().changes, 9).str();
  }

  Database database = *Database::open(":memory:", Access::Write);
  Tracker tracker{database};
  Snapshot now;
  Time time;
};

TEST_CASE_FIXTURE(Incidents, "an incident follows the later changes, and the event of its opening does not") {
  with_kernels("2", Ending::Failed, "no image");
  CHECK(cause_of(with_kernels("3", Ending::Failed, "no image")) == "kernels 1 → 3");
  CHECK(History(database).incident(1).value().headline().starts_with("kernels 1 → 3"));
  with_kernels("4", Ending::Failed, "no image");
  CHECK(History(database).timeline(1, {}, Events::Incidents).at(0).summary.starts_with("kernels 1 → 2"));
}

TEST_CASE_FIXTURE(Incidents,
                  "an incident that has ended says what mended it, and where the fault came back") {
  with_kernels("2", Ending::Failed, "no image");
  std::string remedy = "an install (kernels 2 → 1)";
  SUBCASE("an install") { with_kernels("1", Ending::Ok); }
  SUBCASE("a removal") {
    remedy = "a removal (kernels 2 was removed)";
    now.packages.erase(now.packages.begin());
    computing(Ending::Ok);
    scan();
  }
  SUBCASE("a rollback") {
    remedy = "`gpuvigil rollback` (kernels 2 → 1)";
    with_kernels("1", Ending::Ok);
    HistoryWriter(database).credit("/env", Act::Rollback, time);
    HistoryWriter(database).credit("/env", Act::Fix, time + Duration(1));  // That one has changed nothing.
  }
  CHECK(History(database).incident(1).value().mended_by.value().describe().str() == remedy);
  CHECK(History(database).incident(1).value().came_back_as == 0);
  with_kernels("5", Ending::Failed, "no image");
  CHECK(History(database).incident(1).value().came_back_as == 2);
}

TEST_CASE_FIXTURE(Incidents,
                  "an entry of PATH is a change only if it holds something that can affect loading") {
  now.variables = {.values = {{"PATH", "/usr/bin"}}};
  const Snapshot before = now;
  now.variables = {.values = {{"PATH", "/fnm/1:/usr/bin:/usr/bin"}}, .idle_folders = {"/fnm/1"}};
  CHECK(diff(before, now).empty());
  CHECK(diff(now, before).empty());
  now.variables.idle_folders.clear();
  CHECK(describe(diff(before, now), 9).str() == "PATH gained /fnm/1");
}

TEST_CASE_FIXTURE(Incidents, "what one framework leaves unchecked does not touch another") {
  CHECK(cause_of(with_kernels("2", Ending::Failed, "no image")) == "kernels 1 → 2");
  CHECK(with_kernels("1", Ending::Ok).empty());
  CHECK(timeline() == "opened resolved");
}

TEST_CASE_FIXTURE(Incidents, "a step that was left out is compared with the last scan that took it") {
  const Time last_good = time;
  CHECK(with_kernels("2", Ending::Skipped).empty());
  const auto problems = with_kernels("2", Ending::Failed, "no image");
  CHECK(cause_of(problems) == "kernels 1 → 2");
  CHECK(problems[0].cause->last_good().value().at == last_good);
}

TEST_CASE_FIXTURE(Incidents, "a failure is over only once its step has been taken again") {
  Ending failure = Ending::Failed;
  SUBCASE("an error") {}
  SUBCASE("a crash") { failure = Ending::Crashed; }
  with_kernels("2", failure, "no image");
  CHECK(with_kernels("1", Ending::Skipped).size() == 1);
  CHECK(timeline() == "opened");
  CHECK(with_kernels("1", Ending::Ok).empty());
}

TEST_CASE_FIXTURE(Incidents, "a build for the CPU has no fault on the GPU left") {
  with_kernels("2", Ending::Failed, "no image");
  now.frameworks[1].backend = Backend::Cpu;
  const auto problems = with_kernels("2", Ending::Skipped);
  CHECK(finding_for(problems, {Code::GpuOperationFailed, "torch"}) == nullptr);
}

TEST_CASE_FIXTURE(Incidents, "the cause follows what is done to the culprit, and nothing else") {
  with_kernels("2", Ending::Failed, "no image at 0x1f in /tmp/a");
  now.add({"tqdm", "4"});
  const auto problems = with_kernels("3", Ending::Failed, "no image at 0x2e in /tmp/b");
  CHECK(cause_of(problems) == "kernels 1 → 3");
  CHECK(problems[0].fixes.at(0).undo == Undo::Proven);
  CHECK_FALSE(with_kernels("1", Ending::Failed, "no image at 0x2e in /tmp/b").at(0).fixes.at(0).undo ==
              Undo::Proven);
  CHECK(timeline() == "opened");
}

TEST_CASE_FIXTURE(Incidents, "a deleted environment's fault comes back only once it is seen again") {
  with_kernels("2", Ending::Failed, "no image");
  tracker.take_gone("/env", time);
  Snapshot deep = now;
  now.depth = Depth::Load;
  now.probed.runs.clear();
  CHECK(scan().empty());
  now = deep;
  CHECK(cause_of(scan()) == "kernels 1 → 2");
  CHECK(timeline() == "opened gone opened");
}

TEST_CASE_FIXTURE(Incidents, "an environment that cannot be read keeps its incident and its baseline") {
  with_kernels("2", Ending::Failed, "no image");
  const Snapshot whole = std::exchange(now, {.environment = now.environment, .unreadable = {{"/env/lib"}}});
  CHECK(scan().size() == 1);
  now = whole;
  CHECK(cause_of(scan()) == "kernels 1 → 2");
  CHECK(History(database).scans("/env", 9).size() == 2);
  CHECK(timeline() == "opened");
}

TEST_CASE_FIXTURE(Incidents, "a fault that another had hidden is not blamed on the mend") {
  now.add({"jax", "0.5"});
  now.frameworks.push_back({.module = "jax", .package = "jax"});
  now.numpy.uses = {{"jax", {"x.so"}}};
  const auto with_numpy = [&](const std::string& version, std::vector<RunStep> steps) {
    std::erase_if(now.packages, [](const Package& each) { return each.name == "numpy"; });
    now.add({"numpy", now.numpy.version = version});
    now.probed.runs.resize(3);
    now.probed.runs[2] = {"jax", std::move(steps)};
    return scan();
  };
  with_numpy("2.1", {{ProbeStep::Import, Ending::Failed}});
  RunStep hidden{ProbeStep::Array, Ending::Crashed};
  SUBCASE("a crash") {}
  SUBCASE("a hang") { hidden.ending = Ending::Hung; }
  SUBCASE("two OpenMPs") { hidden.log = {"OMP: Error #15"}; }
  SUBCASE("after the package was away") {
    const Snapshot whole = now;
    now.frameworks.pop_back();
    std::erase_if(now.packages, [](const Package& each) { return each.name == "jax"; });
    now.probed.runs.pop_back();
    now.numpy.uses.clear();
    scan();
    now = whole;
  }
  CHECK_FALSE(with_numpy("1.26", {{ProbeStep::Import, Ending::Ok}, hidden}).at(0).is_regression());
}

TEST_CASE_FIXTURE(Incidents,
                  "a refutation is in doubt from a change of what it rests on until the next run") {
  now.add({"numpy", now.numpy.version = "2.0"});
  now.numpy.uses = {{"torch", {"x.so"}}};
  now.probed.runs[1].steps.push_back({ProbeStep::Array, Ending::Ok});
  CHECK(scan().empty());
  now.depth = Depth::Load;
  now.probed.runs.clear();
  const auto status = [&] { return status_of(tracker.take(now, time, time).findings); };
  now.packages[0].version = "2";
  CHECK(status() == Status::Ok);
  now.packages.back().version = now.numpy.version = "2.1";
  CHECK(status() == Status::Unknown);
}

TEST_CASE_FIXTURE(Incidents, "a package that another has replaced leaves no dormant finding") {
  const auto provide = [&](const std::string& package, Backend backend) {
    now.packages[2].name = now.frameworks[0].package = package;
    now.frameworks[0].backend = backend;
    return scan();
  };
  provide("tensorflow-gpu", Backend::Cuda);
  CHECK(provide("tensorflow", Backend::Cpu).at(0).is_regression());
}

TEST_CASE_FIXTURE(Incidents, "an environment that was rebuilt unseen has gone in between") {
  now.environment.identity = "first";
  with_kernels("2", Ending::Failed, "no image");
  now.environment.identity = "second";
  now.depth = Depth::Read;
  now.probed.runs.clear();
  now.packages[0].version = "1";
  CHECK(scan().empty());
  CHECK(timeline() == "opened gone");
}

TEST_CASE_FIXTURE(Incidents, "an incident ends when all that is left of it is no longer watched") {
  Snapshot other = now;
  other.environment.path = "/other";
  tracker.take(other, time, time);
  with_kernels("2", Ending::Failed, "no image");
  other.packages = now.packages;
  other.probed.runs = now.probed.runs;
  tracker.take(other, time, time);
  with_kernels("1", Ending::Ok);
  CHECK(timeline() == "opened recovered");
  HistoryWriter(database).set_watched({"/env"}, time);
  CHECK(timeline() == "opened recovered resolved");
}

TEST_CASE_FIXTURE(Incidents, "a failure that was really seen stands beside an unreadable file") {
  now.unreadable = {{"/env/torch/x.so", "torch"}};
  CHECK(with_kernels("2", Ending::Failed, "permission denied").at(0).is_regression());
}

TEST_CASE("a stored sentence of either language becomes the message that it was made from") {
  const Message message = msg("fix.install", {msg("fix.install.cuda", {"11"})});
  CHECK(message_behind(message.str(Language::English)) == message);
  CHECK(message_behind(message.str(language_of("zh"))) == message);
  const Message with_path = msg("fix.set-aside", {"/home/me/cats and dogs/x.dll"});
  CHECK(message_behind(with_path.str()) == with_path);
  CHECK(message_behind("ImportError: this and that").is_literal());
}

}  // namespace
}  // namespace gpuvigil
