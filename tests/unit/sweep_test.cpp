// What is tried again after a change, and when a failure is believed.
#include "memory_world.hpp"
#include "scan/sweep_order.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

/// `app` imports `painter`, which takes a name from `hub` and looks for `extra`. `lazy` only requires `hub`.
class Sweeping {
 protected:
  Sweeping() {
    for (const std::string name : {"app", "hub", "lazy", "leaf", "painter"}) {
      basis.packages[name] = "1";
      basis.modules[name] = {name};
      snapshot.add({name, "1"});
      targets.push_back({.statement = import_statement(name), .module = name, .worked_at = Time()});
    }
    snapshot.requirements.bounds = {{"lazy", "hub"}};
    memory.advance(basis, snapshot.requirements.bounds, false);
    memory.learn({{"app", "painter"}, {"painter", "hub", "download"}, {"painter", "extra", "?"}});
    probes.imports = [this](const ProbeSetup&, const ImportJob& job) {
      ImportResults results;
      Strings done;
      for (const ImportRequest& each : job.targets) {
        const std::string error = fault(each.statement, done);
        done.push_back(each.module);
        results.attempts.push_back(error.empty() ? Attempt(Worked()) : Failure{"Error", error});
        if (!error.empty() && each.stop) break;
      }
      processes.push_back(join(done, " "));
      return results;
    };
  }

  std::string affected_by(const std::string& package) {
    basis.packages[package] += "+";
    basis.modules[package] = {package};
    impact = memory.advance(basis, snapshot.requirements.bounds, false);
    return impact.everything ? "everything" : join({impact.affected.begin(), impact.affected.end()}, " ");
  }

  std::deque<Target*> all() {
    std::deque<Target*> queue;
    for (Target& target : targets) queue.push_back(&target);
    return queue;
  }

  SweepBasis basis;
  SweepMemory memory;
  Snapshot snapshot;
  Impact impact;
  std::vector<Target> targets;
  MemoryWorld world;
  Probes probes;
  ProbeSetup setup;
  ImportRunner importer{setup, {.budget = std::chrono::minutes(1)}, probes, world, memory, snapshot};
  std::function<std::string(const std::string&, const Strings&)> fault;
  Strings processes;
};

TEST_CASE_FIXTURE(Sweeping, "a change affects what imports, requires or looks for the package") {
  CHECK(affected_by("leaf") == "leaf");
  CHECK(affected_by("hub") == "app hub lazy painter");
  CHECK(affected_by("extra") == "app extra painter");
  CHECK(affected_by("unrelated") == "unrelated");
  basis.startup_hooks = {"hook"};
  CHECK(affected_by("hook") == "everything");
}

TEST_CASE_FIXTURE(Sweeping, "a failure in company is tried again alone") {
  fault = [](const std::string& statement, const Strings& before) {
    return statement == "import lazy" && has(before, "hub") ? "spoilt" : "";
  };
  CHECK_FALSE(importer.run(all(), ImportRunner::Until::FirstLoss));
  CHECK(processes == Strings{"app hub lazy", "lazy leaf painter"});
  CHECK(std::ranges::all_of(targets, &Target::works));
}

TEST_CASE_FIXTURE(Sweeping, "many failures for one reason are confirmed once") {
  fault = [](const std::string& statement, const Strings&) {
    return statement == "import app" ? "" : "broken";
  };
  importer.run(all(), ImportRunner::Until::End);
  CHECK(processes == Strings{"app hub lazy leaf painter", "hub"});
  CHECK(std::ranges::count_if(targets, &Target::fails) == 4);
}

TEST_CASE_FIXTURE(Sweeping, "the package whose borrowed name is gone goes first, and is told of at once") {
  fault = [](const std::string& statement, const Strings&) {
    return has(Strings{"from hub import download", "import painter", "import app"}, statement) ? "gone" : "";
  };
  affected_by("hub");
  CHECK(importer.run(suspects_of(impact, all(), memory, snapshot, importer), ImportRunner::Until::FirstLoss));
  CHECK(processes == Strings{"hub", "painter"});
  CHECK(targets.front().is_pending());
}

}  // namespace
}  // namespace gpuvigil
