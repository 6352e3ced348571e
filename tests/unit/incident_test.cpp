// How incidents open, change and end: snapshots go through the rules into a history in memory.
#include "app/tracker.hpp"
#include "history/history.hpp"
#include "history/upgrade.hpp"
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
    now.runs = {{"tensorflow", {{ProbeStep::Import, Ending::Ok}}}, {"torch", {}, {"cuda:0"}}};
    computing(Ending::Ok);
    scan();
  }

  void computing(Ending ending, const std::string& message = "") {
    now.runs[1].steps = {{ProbeStep::Import, Ending::Ok},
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
  CHECK(problems[0].cause->last_good == last_good);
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
  now.packages.push_back({"tqdm", "4"});
  const auto problems = with_kernels("3", Ending::Failed, "no image at 0x2e in /tmp/b");
  CHECK(cause_of(problems) == "kernels 1 → 3");
  CHECK(problems[0].fixes.at(0).proven);
  CHECK_FALSE(with_kernels("1", Ending::Failed, "no image at 0x2e in /tmp/b").at(0).fixes.at(0).proven);
  CHECK(timeline() == "opened");
}

TEST_CASE_FIXTURE(Incidents, "a deleted environment's fault comes back only once it is seen again") {
  with_kernels("2", Ending::Failed, "no image");
  tracker.take_gone("/env", time);
  Snapshot deep = now;
  now.depth = Depth::Load;
  now.runs.clear();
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

TEST_CASE("a stored sentence of either language becomes the message that it was made from") {
  const Message message = msg("fix.install", {msg("fix.install.cuda", {"11"})});
  CHECK(message_behind(message.str(Language::English)) == message);
  CHECK(message_behind(message.str(Language::Chinese)) == message);
  const Message with_path = msg("fix.set-aside", {"/home/me/cats and dogs/x.dll"});
  CHECK(message_behind(with_path.str()) == with_path);
  CHECK(message_behind("ImportError: this and that").is_literal());
}

}  // namespace
}  // namespace gpuvigil
