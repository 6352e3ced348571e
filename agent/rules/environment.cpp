// Whether there is anything to check, and whether it could be checked.
#include "model/paths.hpp"
#include "model/version.hpp"
#include "rules/installers.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding missing_environment(const Snapshot& snapshot) {
  Finding finding = finding_about(snapshot, "python", "environment-missing", Severity::Note);
  finding.inconclusive = true;
  finding.summary = say("environment-missing.summary", {snapshot.environment.path});
  finding.evidence = {say("environment-missing.evidence")};
  finding.fixes = {{say("fix.list-environments"), {{"gpuvigil", "envs"}}}};
  return finding;
}

Finding missing_interpreter(const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  // Forgotten venvs without an interpreter are common, and matter only if they were used for this work.
  Finding finding = finding_about(snapshot, "python", "interpreter-missing",
                                  snapshot.frameworks.empty() ? Severity::Note : Severity::Error);
  const std::string version = Version(snapshot.python_version).text(2);
  finding.affected = "Python " + version;
  finding.summary = say("interpreter-missing.summary", {version});
  finding.evidence = {say("interpreter-missing.evidence", {environment.python})};
  // venv leaves links that exist as they are, so the dangling ones go first, if there is a Python to take
  // over.
  const std::string python = "python" + version;
  const std::string bin = paths::parent(environment.python);
  finding.fixes = {{say("fix.interpreter", {version}),
                    {{python, "--version"},
                     {"rm", "-f", bin + "/python", bin + "/python3", bin + "/" + python},
                     {python, "-m", "venv", environment.prefix}}},
                   {say("fix.ignore"), {{"gpuvigil", "envs", "ignore", environment.path}}}};
  return finding;
}

Finding cpu_build(const Snapshot& snapshot, const Framework& framework) {
  Finding finding = finding_about(snapshot, framework.package, "cpu-build", Severity::Note);
  finding.summary = say("cpu-build.summary", {finding.affected});
  finding.evidence = {say("cpu-build.evidence", {framework.folder})};
  const Installer installer = installer_of(snapshot, framework.package);
  Fix fix{say("fix.cuda-build", {framework.title})};
  if (installer == Installer::Conda) {
    fix.commands = install(snapshot, installer, {{framework.module, "=" + framework.version + "=cuda*"}});
  } else {
    fix.commands = uninstall(snapshot, installer, {framework.package});
    append(fix.commands, install(snapshot, installer, {{framework.module, "==" + framework.version}}));
  }
  finding.fixes = {fix};
  return finding;
}

}  // namespace

void judge_environment(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.exists) verdict.findings.push_back(missing_environment(snapshot));
  if (snapshot.exists && !snapshot.has_interpreter) verdict.findings.push_back(missing_interpreter(snapshot));
  const Strings library_codes = {"cuda-library-missing", "library-unloadable", "cudnn-version",
                                 "cupti-missing", "cupti-unusable"};
  for (const Framework& framework : snapshot.frameworks) {
    if (!framework.doubt.empty()) {
      add_not_checked(snapshot, verdict, framework.package, framework.doubt, library_codes);
    } else if (!framework.cuda_build) {
      if (snapshot.expects_gpu()) verdict.findings.push_back(cpu_build(snapshot, framework));
    } else if (!snapshot.probe_doubt.empty()) {
      add_not_checked(snapshot, verdict, framework.package, snapshot.probe_doubt,
                      {"library-unloadable", "cupti-unusable"});
    }
  }
}

}  // namespace gpuvigil
