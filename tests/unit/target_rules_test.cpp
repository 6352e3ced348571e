// How grave a failed import is.
#include "model/names.hpp"
#include "rules/parties.hpp"
#include "rules/rule.hpp"
#include "rules/rules.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

/// `core` requires `helper`, whose import ends in an error of core's. Nothing is known of the past.
class FailingHelper {
 protected:
  FailingHelper() {
    snapshot.environment.path = "/e";
    snapshot.depth = Depth::Run;
    snapshot.packages = {{"core", "1"}, {"helper", "1"}};
    snapshot.requirements.bounds = {{"core", "helper", ""}};
    const Failure failure{.type = "AlreadyExistsError",
                          .frames = {{"/e/site-packages/helper/__init__.py", "<module>"},
                                     {"/e/site-packages/core/plugins.py", "register"}}};
    snapshot.sweep = {.targets = {{.statement = "import helper", .module = "helper", .attempt = failure}},
                      .modules = {{"core", {"core"}}, {"helper", {"helper"}}},
                      .has_no_past = true};
  }

  std::string code() const {
    for (const Finding& finding : judge(snapshot).findings) {
      if (has(finding.trial.targets, "import helper")) return std::string(name_of(finding.code));
    }
    return "none";
  }

  Snapshot snapshot;
};

TEST_CASE_FIXTURE(FailingHelper, "a helper that fails by itself is no error for what its extra asks") {
  CHECK(code() == "never-imported");
  snapshot.requirements.optional_bounds = {{"helper", "core", ">=2"}};
  CHECK(code() == "never-imported");
  snapshot.requirements.bounds.push_back({"helper", "core", ">=1"});
  CHECK(code() == "never-imported");
}

TEST_CASE_FIXTURE(FailingHelper, "what only an extra asks is not said to be required") {
  const auto said = [&] {
    const Target& target = snapshot.sweep.targets.front();
    return describe(parties_of(*target.failure(), target.module, snapshot).unmet.at(0)).str();
  };
  snapshot.requirements.optional_bounds = {{"helper", "core", ">=2"}};
  CHECK(contains(said(), "in one of its extras"));
  snapshot.requirements.bounds.push_back({"helper", "core", ">=2"});
  CHECK(said().starts_with("helper requires"));
}

TEST_CASE_FIXTURE(FailingHelper, "a helper that fails is an error if its own requirement is not met") {
  snapshot.requirements.bounds.push_back({"helper", "core", ">=2"});
  CHECK(code() == "import-broken");
}

TEST_CASE_FIXTURE(FailingHelper, "a helper that fails is an error if it has worked") {
  snapshot.sweep.targets.front().worked_at = Time();
  CHECK(code() == "import-broken");
}

}  // namespace
}  // namespace gpuvigil
