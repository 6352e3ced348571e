#include "compare/blame.hpp"
#include "compare/compare.hpp"
#include "compare/diff.hpp"
#include "fix/plan.hpp"
#include "model/incident.hpp"
#include "rules/package_actions.hpp"
#include "rules/rules.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

Snapshot with_numpy(const std::string& version, const std::string& installer = "pip") {
  return {.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Conda, true},
          .depth = Depth::Load,
          .python = {"3.10.1"},
          .tools = {{{"conda", {"mamba"}}}},
          .packages = {{"h5py", "3.9"}, {"numpy", version, "", installer}, {"pip", "24"}},
          .numpy = {version, {{"h5py", {"h5py/x.so"}}}}};
}

std::vector<Finding> after_change(const Past& past, const Snapshot& snapshot) {
  std::vector<Finding> findings = compare(past, snapshot, judge(snapshot), {}).findings;
  complete_fixes(findings, snapshot);
  return findings;
}

TEST_CASE("blame names only the changes that the rule depends on") {
  Snapshot broken = with_numpy("2.1.3");
  broken.add({"six", "1.0"});
  broken.variables.values["PATH"] = "/new";
  const Finding finding = after_change(past_of(with_numpy("1.26.4"), {}), broken).at(0);
  CHECK(finding.is_regression());
  CHECK(describe(finding.cause->changes, 9).str() == "numpy 1.26.4 → 2.1.3");
  CHECK(finding.fixes.at(0).line() == "/env/bin/python -m pip install numpy==1.26.4");
}

TEST_CASE("a rule that the baseline did not have raises no regression") {
  Past past = past_of(with_numpy("1.26.4"), {});
  std::erase(past.baselines[0].known_codes, "numpy-abi");
  CHECK_FALSE(after_change(past, with_numpy("2.1.3")).at(0).is_regression());
}

TEST_CASE("only a scan of a finding's depth resolves it") {
  Snapshot snapshot = with_numpy("1.26.4");
  Past past = past_of(snapshot, {});
  past.findings = {
      {.code = Code::ImportFailed, .severity = Severity::Error, .subject = "h5py", .trial = {Depth::Run}}};
  CHECK(after_change(past, snapshot).size() == 1);
  snapshot.depth = Depth::Run;
  CHECK(after_change(past, snapshot).empty());
  CHECK(compare(past, snapshot, {.skipped = {{Code::ImportFailed, "h5py"}}}, {}).findings.size() == 1);
}

TEST_CASE("conda's change is listed once and undone by conda, by force if two records disagree") {
  Snapshot good = with_numpy("1.26.4", "conda");
  good.conda_packages = {{"numpy", "1.26.4", "py_0"}};
  Snapshot broken = with_numpy("2.1.3", "conda");
  broken.conda_packages = {{"numpy", "2.1.3", "py_0"}};
  CHECK(diff(good, broken).size() == 1);
  const auto undo = [&] { return after_change(past_of(good, {}), broken).at(0).fixes.at(0).line(); };
  CHECK(undo() == "mamba install --yes --prefix /env numpy==1.26.4");
  broken.packages[1].duplicated = true;
  CHECK(undo() ==
        "mamba install --yes --prefix /env --no-deps numpy==1.26.4 && "
        "mamba install --yes --prefix /env --no-deps --force-reinstall numpy==1.26.4");
  broken.conda_packages = good.conda_packages;

  CHECK(text_of(install(broken, conda_installer(broken), {{"numpy", "==1.26.4"}}, Install::Again), broken)
            .posix == "mamba install --yes --prefix /env --no-deps --force-reinstall numpy==1.26.4");
}

TEST_CASE("a change of the driver's state is told as a sentence") {
  Snapshot working;
  working.machine.driver = {.library = "/libcuda.so.1", .ending = Ending::Ok, .gpus = {{"GPU", "8.0"}}};
  working.machine.driver.cuda_version = "12.4";
  Snapshot failing = working;
  failing.machine.driver.ending = Ending::Failed;
  Snapshot replaced = working;
  replaced.machine.driver.gpus = {{"GPU", "12.0"}, {"GPU", "12.0"}};
  CHECK(describe(diff(working, failing), 9).str() == "the driver stopped working");
  CHECK(describe(diff(failing, working), 9).str() == "the driver started working");
  CHECK(describe(diff(working, replaced), 9).str() ==
        "the driver now reports CUDA 12.4 and capability 12.0 (GPUs: 2), in place of CUDA 12.4 and "
        "capability 8.0 (GPUs: 1)");
}

TEST_CASE("a file that changes is named once") {
  const auto told = [](const Change& change) { return describe(change).str(); };
  const std::string path = "/cuda/libcudnn.so.8";
  CHECK(told({ChangeKind::System, "Python.h", "/include/Python.h", ""}) == "/include/Python.h was removed");
  CHECK(told({ChangeKind::System, "glibc", "2.36", "2.41"}) == "glibc 2.36 → 2.41");
  CHECK(told({ChangeKind::LoaderCache, "libcudnn.so.8", "", path}) ==
        "in the loader's cache, " + path + " was added");
  CHECK(told({ChangeKind::Library, "libcudnn.so.8", path, path}) == path + " was written anew");
  CHECK(told({ChangeKind::Library, "cudnn64_8.dll", "C:/a/cudnn64_8.dll", "C:/b/cudnn64_8.dll"}) ==
        "cudnn64_8.dll is now C:/b/cudnn64_8.dll, in place of C:/a/cudnn64_8.dll");
  CHECK(told(worded_change(ChangeKind::Library, {"libcudnn.so.8", msg("change.library.size", {path, "900"}),
                                                 msg("change.library.size", {path, "64"})})) ==
        path + " went from 900 to 64 bytes");
}

TEST_CASE("a headline does not say that a package broke itself") {
  Finding finding{.severity = Severity::Error, .subject = "pyarrow", .affected = "pyarrow 27"};
  finding.cause = Cause{.changes = {{ChangeKind::Package, "pyarrow", "15", "27"}}};
  Incident incident{.findings = {{.environment = "/envs/vision", .finding = finding}}};
  CHECK(incident.headline() == "pyarrow broke in vision when it went from 15 to 27");
  incident.findings[0].finding.affected = "`import pandas`";
  CHECK(incident.headline() == "pyarrow 15 → 27 broke `import pandas` in vision");
}

TEST_CASE("a note that returns with a repair is no loss") {
  const Verdict verdict{
      .findings = {
          {.code = Code::NeedsPreload, .subject = "h5py", .trial = {.items = {"x"}}, .is_loss = true}}};
  Past past = past_of(with_numpy("2.1.3"), {});
  CHECK_FALSE(compare(past, with_numpy("1.26.4"), verdict, {}).findings.at(0).is_regression());
  past.findings.clear();
  CHECK(compare(past, with_numpy("1.26.4"), verdict, {}).findings.at(0).is_regression());
}

TEST_CASE("an edit of the search path is blamed only if it moved the library") {
  const Trial trial{
      .inputs = {{ChangeKind::Library, "libcudnn.so*"}, {ChangeKind::Variable, "LD_LIBRARY_PATH"}}};
  const Change lost{ChangeKind::Library, "libcudnn.so.8", "/cuda/libcudnn.so.8", ""};
  const Change harmless{ChangeKind::Variable, "LD_LIBRARY_PATH", "/cuda:/ros", "/cuda"};
  const Change guilty{ChangeKind::Variable, "LD_LIBRARY_PATH", "/cuda/:/ros", "/ros"};
  CHECK(among_inputs(trial, {harmless, lost}).size() == 1);
  CHECK(describe(among_inputs(trial, {guilty, lost}), 9).str() == "LD_LIBRARY_PATH lost /cuda/");
}

}  // namespace
}  // namespace gpuvigil
