// What broke, what did it and what leads back, for states that follow each other.
#include "app/tracker.hpp"
#include "compare/assessment.hpp"
#include "fix/plan.hpp"
#include "history/scan_choice.hpp"
#include "model/names.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

/// `app` takes a name from `base` that only its first major version has.
class States {
 protected:
  States() {
    now.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv, true};
    now.depth = Depth::Run;
    now.usage.has_targets = true;
    for (const char* name : {"app", "base", "pip"}) install(name, "1");
    import_app(Worked());
  }

  void remove(const std::string& name) {
    std::erase_if(now.packages, [&](const Package& each) { return each.name == name; });
    now.sweep.modules.erase(name);
    if (name == "numpy") now.numpy.version.clear();
  }

  void install(const std::string& name, const std::string& version) {
    remove(name);
    time += std::chrono::seconds(1);
    now.add({name, version, "", "pip", "/env/site-packages/" + name, time.time_since_epoch().count()});
    now.sweep.modules[name] = {name};
    if (name == "numpy") now.numpy.version = version;
  }

  void import_app(Attempt attempt) {
    if (std::holds_alternative<Worked>(attempt)) worked_at = time;
    now.sweep.targets = {
        {.statement = "import app", .module = "app", .attempt = std::move(attempt), .worked_at = worked_at}};
  }

  static Failure error_in_app(const std::string& message) {
    return failure_of({{.type = "ImportError",
                        .message = message,
                        .frames = {{"/env/site-packages/app/__init__.py", "<module>"}}}});
  }

  void break_base(const std::string& version = "2") {
    install("base", version);
    import_app(error_in_app("cannot import name 'old' from 'base'"));
  }

  /// Gives the problems.
  std::vector<Finding> scan() {
    time += std::chrono::minutes(1);
    std::vector<Finding> findings = tracker.take(now, time, time).findings;
    std::erase_if(findings, [](const Finding& each) { return !each.is_problem(); });
    return findings;
  }

  std::string incidents() {
    Strings kinds;
    for (const Event& event : History(database).timeline(99, {}, Events::Incidents))
      kinds.insert(kinds.begin(), name_of(event.kind));
    return join(kinds, " ");
  }

  static std::string blamed(const Finding& finding) {
    return describe(finding.cause.value().changes, 9).str();
  }
  static std::string undo(const Finding& finding) { return after(finding.fixes.at(0).line(), "-m pip "); }

  Database database = *Database::open(":memory:", Access::Write);
  Tracker tracker{database};
  Snapshot now;
  Time time{std::chrono::hours(1)};
  std::optional<Time> worked_at;
};

TEST_CASE_FIXTURE(States,
                  "a fault that was there from the start is no regression, and its cause is a guess") {
  now.numpy.uses = {{"app", {"app/x.so"}}};
  install("numpy", "2.1");
  scan();
  install("six", "1");
  const Finding finding = scan().at(0);
  CHECK(finding.cause.value().is_guess());
  CHECK(blamed(finding) == "numpy 2.1 was installed");
  CHECK(incidents().empty());
}

TEST_CASE_FIXTURE(States, "what began to fail with nothing to blame is not blamed on the next install") {
  scan();
  import_app(error_in_app("the data are gone"));
  CHECK_FALSE(scan().at(0).is_regression());
  install("bystander", "1");
  CHECK_FALSE(scan().at(0).is_regression());
}

TEST_CASE_FIXTURE(States, "a break within a second of the last good run stays one incident") {
  time += std::chrono::milliseconds(100);
  const Time good = time;
  tracker.take(now, good, good);
  break_base();
  tracker.take(now, good, good + std::chrono::milliseconds(500));
  install("bystander", "1");
  scan();
  CHECK(incidents() == "opened");
}

TEST_CASE_FIXTURE(States, "a scan without a package does not erase that it worked") {
  scan();
  break_base();
  scan();
  remove("app");
  now.sweep.targets.clear();
  CHECK(scan().empty());
  install("app", "1");
  break_base();
  const Finding finding = scan().at(0);
  CHECK(undo(finding) == "install base==1");
  CHECK(incidents() == "opened resolved opened");
}

TEST_CASE_FIXTURE(States,
                  "a fault that another had hidden is blamed on its own cause, and not on the repair") {
  install("helper", "1");
  scan();
  break_base();
  scan();
  install("helper", "2");
  CHECK(blamed(scan().at(0)) == "base 1 → 2");
  install("base", "1");
  import_app(error_in_app("cannot import name 'needed' from 'helper'"));
  CHECK(blamed(scan().at(0)) == "helper 1 → 2");
}

TEST_CASE_FIXTURE(States, "removing the culprit is no recovery") {
  now.numpy.uses = {{.package = "app", .numpy1_files = {"app/x.so"}, .required = true}};
  install("numpy", "1.26");
  scan();
  install("numpy", "2.1");
  const Time last_good = scan().at(0).cause.value().last_good().value().at;
  remove("numpy");
  const Finding finding = scan().at(0);
  CHECK(finding.code == Code::NumpyMissing);
  CHECK(finding.cause.value().last_good().value().at == last_good);
  CHECK(finding.fixes.at(0).undo == Undo::Proven);
  CHECK(undo(finding) == "install numpy==1.26");
  CHECK(incidents() == "opened");
}

TEST_CASE_FIXTURE(States, "an import that breaks is news, though its package had a warning already") {
  now.numpy.uses = {{.package = "base", .floor = "1.20"}};
  install("numpy", "2.1");
  scan();
  install("base", "1.5");
  now.numpy.uses[0].numpy1_files = {"base/old.so"};
  REQUIRE(scan().at(0).severity == Severity::Warning);
  now.numpy.uses.clear();
  break_base();
  CHECK(undo(scan().at(0)) == "install base==1.5");
  CHECK(incidents() == "opened resolved opened");
}

TEST_CASE_FIXTURE(States, "a refuted prediction that comes true is a regression") {
  now.frameworks = {{.module = "app", .package = "app"}};
  now.numpy.uses = {{"app", {"app/x.so"}}};
  now.probed.runs = {{"app", {{ProbeStep::Import, Ending::Ok}, {ProbeStep::Array, Ending::Ok}}}};
  install("numpy", "2.0");
  CHECK(scan().empty());
  install("numpy", "2.1");
  now.probed.runs[0].steps[1].ending = Ending::Failed;
  const Finding finding = scan().at(0);
  CHECK(blamed(finding) == "numpy 2.0 → 2.1");
  CHECK(finding.fixes.at(0).undo == Undo::Proven);
}

TEST_CASE("a second lost library is a regression that ends with its return") {
  const auto lacking = [](Strings items) {
    return Verdict{{{.code = Code::CudaLibraryMissing,
                     .severity = Severity::Error,
                     .subject = "python",
                     .trial = {.items = std::move(items)}}}};
  };
  const Snapshot changed{.packages = {{"nvidia-curand", "2"}}};
  Past past = past_of({}, {});
  past.findings = lacking({"cufft"}).findings;
  past.findings = compare(past, changed, lacking({"cufft", "curand"}), {}).findings;
  CHECK(past.findings.at(0).regression().new_items == Strings{"curand"});
  const Check check = past.findings.at(0).check();
  CHECK(closure_of(check, past, changed, compare(past, changed, lacking({"cufft", "curand"}), {})) ==
        Closure::Open);
  CHECK(closure_of(check, past, {}, compare(past, {}, lacking({"cufft"}), {})) == Closure::Mended);
}

TEST_CASE_FIXTURE(States, "what was upgraded along with the cause, and needs it, goes back with it") {
  install("plots", "1");
  scan();
  break_base();
  install("plots", "2");
  install("bars", "1");
  now.requirements.bounds = {{"plots", "base", ">=2"}};
  CHECK(undo(scan().at(0)) == "install base==1 plots==1");
}

TEST_CASE_FIXTURE(States, "the last good state is one in which nothing was broken") {
  scan();
  break_base();
  scan();
  install("base", "1.5");
  import_app(error_in_app("cannot import name 'other' from 'base'"));
  const auto last_good = [&] {
    return last_good_scan(History(database), "/env", scan()).value().snapshot.package("base")->version;
  };
  CHECK(last_good() == "1");
  install("base", "1.6");
  import_app(Worked());
  scan();
  break_base("3");
  CHECK(last_good() == "1.6");
}

TEST_CASE_FIXTURE(States, "a new fault in what had failed already is harm only if it gets less far") {
  now.frameworks = {{.module = "app", .package = "app"}};
  now.numpy.uses = {{"app", {"app/x.so"}}};
  install("numpy", "1.26");
  now.probed.runs = {{"app", {{ProbeStep::Import, Ending::Ok}, {ProbeStep::Array, Ending::Failed}}}};
  Effect expected = Effect::Broke;
  SUBCASE("it could be imported") {}
  SUBCASE("it could not") {
    now.probed.runs[0].steps = {{ProbeStep::Import, Ending::Failed}};
    import_app(error_in_app("a fault of its own"));
    expected = Effect::Revealed;
  }
  const Snapshot before = now;
  install("numpy", "2.1");
  now.probed.runs[0].steps = {{ProbeStep::Import, Ending::Failed}};
  import_app(error_in_app("numpy.core.multiarray failed to import"));
  CHECK(assess(before, now, time).effects == std::map<Check, Effect>{{{Code::NumpyAbi, "app"}, expected}});
}

TEST_CASE("a plan has one step for each fix, and prefers one that can be run") {
  const Fix by_hand{.commands = {{"reboot"}}};
  const Fix runnable{.automatic = true, .commands = {{"pip"}}};
  const auto fault = [](const char* subject, std::vector<Fix> fixes) {
    return Finding{.severity = Severity::Error, .subject = subject, .fixes = std::move(fixes)};
  };
  std::vector findings = {fault("a", {by_hand, runnable}), fault("b", {by_hand}), fault("c", {runnable}),
                          fault("d", {runnable})};
  findings[3].muted = true;
  Strings steps;
  for (const Step& step : plan_steps(findings)) {
    steps.push_back(step.fix.commands.at(0).at(0));
    for (const Finding& each : step.findings) steps.back() += " " + each.subject;
  }
  CHECK(steps == Strings{"pip a c", "reboot b"});
}

TEST_CASE_FIXTURE(States, "the user accepts the harm that was shown, and no other") {
  now.sweep.targets.push_back({.statement = "import app.extra", .module = "app.extra", .attempt = Worked()});
  const Snapshot before = now;
  break_base();
  now.sweep.targets.push_back(before.sweep.targets[1]);
  const Assessment shown = assess(before, now, time);
  REQUIRE_FALSE(shown.is_harmless());
  CHECK(harm_beyond(shown, shown).empty());
  SUBCASE("more of the same") { now.sweep.targets[1].attempt = now.sweep.targets[0].attempt; }
  SUBCASE("another fault") { now.sweep.targets[1].attempt = error_in_app("No module named 'gone'"); }
  SUBCASE("a doubt") { now.sweep.targets[1].attempt = Doubt{"it hangs"}; }
  CHECK_FALSE(harm_beyond(shown, assess(before, now, time)).empty());
}

TEST_CASE_FIXTURE(
    States,
    "the previous state is the last with other packages, whether or not the present one is recorded") {
  const auto previous = [&] { return previous_scan(History(database), "/env", now); };
  scan();
  CHECK_FALSE(previous());
  install("base", "1.5");
  CHECK(previous()->snapshot.package("base")->version == "1");
  scan();
  install("base", "1.5");
  now.machine.glibc = "2.41";
  scan();
  CHECK(previous()->snapshot.package("base")->version == "1");
}

TEST_CASE_FIXTURE(States, "to remove what fails mends nothing") {
  scan();
  break_base();
  const Finding fault = scan().at(0);
  const Snapshot before = now;
  remove("app");
  now.sweep.targets.clear();
  CHECK(why_not_mended(fault, before, now, assess(before, now, time)).id() == "rehearsal.removes");
  CHECK(why_not_mended(fault, before, now, assess(before, now, time), {"app"}).empty());
}

}  // namespace
}  // namespace gpuvigil
