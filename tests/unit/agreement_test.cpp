// The agent's history, a command's check and a rehearsal say the same of the same two states.
#include <doctest/doctest.h>

#include <random>

#include "app/tracker.hpp"
#include "compare/assessment.hpp"
#include "examine/examiner.hpp"
#include "fix/plan.hpp"
#include "model/names.hpp"

namespace gpuvigil {
namespace {

/// Each user takes a name from its own provider, which only that provider's odd versions have.
Snapshot random_state(std::mt19937& random) {
  Snapshot state{.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv, true},
                 .depth = Depth::Run};
  state.usage.has_targets = true;
  for (const std::string name : {"a", "b", "c"}) {
    const std::string user = "user" + name;
    const std::string provider = "provider" + name;
    const auto version = 1 + random() % 4;
    append(state.packages, {{provider, std::to_string(version)}, {user, "1"}});
    state.sweep.modules.insert({{user, {user}}, {provider, {provider}}});
    Target& target = state.sweep.targets.emplace_back(Target{import_statement(user), user});
    if (version % 2 == 1) {
      target.attempt = Worked();
    } else {
      target.attempt =
          failure_of({{.type = "ImportError",
                       .message = "cannot import name 'old' from '" + provider + "'",
                       .frames = {{"/env/site-packages/" + user + "/__init__.py", "<module>"}}}});
    }
  }
  std::ranges::sort(state.packages, {}, &Package::name);
  return state;
}

Strings losses_in(const std::vector<Finding>& findings) {
  Strings losses;
  for (const Finding& each : findings) {
    if (each.is_regression())
      losses.push_back(join(each.trial.targets, ",") + ": " + describe(each.cause.value().changes, 9).str() +
                       ": " + each.fixes.at(0).summary.str());
  }
  std::ranges::sort(losses);
  return losses;
}

TEST_CASE("the history, check and try agree on what broke, what did it and how to undo it") {
  std::mt19937 random(22);  // NOLINT: the same cases each time.
  size_t seen = 0;
  for (int round = 0; round < 40; ++round) {
    const Time start(std::chrono::hours(1));
    Snapshot before = random_state(random);
    Snapshot after = random_state(random);
    Strings expected;
    for (size_t i = 0; i < 3; ++i) {
      if (!before.sweep.targets[i].works()) continue;
      before.sweep.targets[i].worked_at = after.sweep.targets[i].worked_at = start;
      if (after.sweep.targets[i].works()) continue;
      const Package& old = before.packages[i];
      expected.push_back(after.sweep.targets[i].statement + ": " + old.name + " " + old.version + " → " +
                         after.packages[i].version + ": Go back to " + old.name + " " + old.version);
    }
    Database database = *Database::open(":memory:", Access::Write);
    Tracker tracker(database);
    tracker.take(before, start, start);
    const Time later = start + std::chrono::minutes(1);
    Assessment rehearsed = assess(before, after, later);
    complete_fixes(rehearsed.findings, after);
    CHECK(losses_in(rehearsed.with(Effect::Broke)) == expected);
    CHECK(rehearsed.is_harmless() == expected.empty());
    CHECK(losses_in(findings_of(after, History(database).past("/env"))) == expected);
    CHECK(losses_in(tracker.take(after, later, later).findings) == expected);
    seen += expected.size();
  }
  CHECK(seen > 15);
}

}  // namespace
}  // namespace gpuvigil
