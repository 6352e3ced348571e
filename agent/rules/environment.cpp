// Whether there is anything to check, and whether it could be checked.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding missing_environment(const Snapshot& snapshot) {
  Finding finding = finding_about(snapshot, "python", Code::EnvironmentMissing, Severity::Note);
  finding.inconclusive = true;
  finding.summary = msg("environment-missing.summary", {snapshot.environment.path});
  finding.evidence = {msg("environment-missing.evidence")};
  finding.fixes = {{msg("fix.list-environments"), by_hand({{snapshot.tools.self, "envs"}})}};
  return finding;
}

Finding missing_interpreter(const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  // Forgotten venvs without an interpreter are common, and matter only if they were used for this work.
  Finding finding = finding_about(snapshot, "python", Code::InterpreterMissing,
                                  snapshot.frameworks.empty() ? Severity::Note : Severity::Error);
  const std::string version = Version(snapshot.python.version).text(2);
  finding.affected = "Python " + version;
  finding.summary = msg("interpreter-missing.summary", {version});
  finding.evidence = {msg("interpreter-missing.evidence", {environment.python})};
  // venv leaves links that exist as they are, so the dangling ones go first, if there is a Python to take
  // over.
  const std::string python = "python" + version;
  const std::string bin = paths::parent(environment.python);
  finding.fixes = {{msg("fix.interpreter", {version}),
                    by_hand({{python, "--version"},
                             {"rm", "-f", bin + "/python", bin + "/python3", bin + "/" + python},
                             {python, "-m", "venv", environment.prefix}})},
                   {msg("fix.ignore"), by_hand({{snapshot.tools.self, "envs", "ignore", environment.path}})}};
  if (snapshot.on_windows())
    finding.fixes[0].actions = by_hand({{"py", "-" + version, "-m", "venv", environment.prefix}});
  return finding;
}

/// A build for Windows that came after the last one with GPU support.
bool is_past_windows_support(const Snapshot& snapshot, const Framework& framework) {
  const std::vector<TestedBuild> builds = tested_builds(framework.module, snapshot.platform);
  return snapshot.on_windows() && !builds.empty() && !framework.package.ends_with("-cpu") &&
         Version(Version(framework.version).text(2)) > Version(builds.back().to);
}

Finding no_windows_gpu(const Snapshot& snapshot, const Framework& framework) {
  const TestedBuild last = tested_builds(framework.module, snapshot.platform).back();
  Finding finding = finding_about(snapshot, framework.package, Code::NoWindowsGpu, Severity::Error);
  finding.trial.inputs.push_back({ChangeKind::Package, framework.module + "-*"});
  finding.summary = msg("no-windows-gpu.summary", {finding.affected, last.to});
  finding.evidence = {msg("cpu-build.evidence", {framework.folder}),
                      msg("library.effect.cpu", {framework.title})};
  finding.fixes = {move_to_release(snapshot, framework, {last}),
                   {msg("fix.wsl", {framework.title}), by_hand({{"wsl", "--install"}})}};
  soften_without_gpu(snapshot, finding);
  return finding;
}

/// A package that is of no use beside a CPU build: an extension for the GPU, or CUDA's runtime if nothing
/// else here uses it.
const std::string* meant_for_gpu(const Snapshot& snapshot, const Framework& framework) {
  for (const Extension& each : snapshot.extensions) {
    if (each.host == framework.module && each.requires_host && each.fault &&
        contains(each.fault->name, "_cuda"))
      return &each.package;
  }
  const auto may_use_it = [](const Package& each) {
    const bool is_plumbing = each.name.starts_with("nvidia-") ||
                             has(Strings{"cuda-toolkit", "cuda-bindings", "cuda-pathfinder"}, each.name);
    return !is_plumbing &&
           (contains(each.name, "cuda") || contains(each.name, "-cu1") || contains(each.name, "tensorrt"));
  };
  const bool other_user = std::ranges::any_of(snapshot.packages, may_use_it) ||
                          std::ranges::any_of(snapshot.frameworks, &Framework::cuda_build) ||
                          std::ranges::any_of(snapshot.extensions, [&](const Extension& each) {
                            return each.host != framework.module;
                          });
  const Package* runtime = first_where(
      snapshot.packages, [](const Package& each) { return each.name.starts_with("nvidia-cuda-runtime"); });
  return runtime != nullptr && !other_user &&
                 (profile_of(framework.module).brings_cuda_wheels || snapshot.frameworks.size() == 1)
             ? &runtime->name
             : nullptr;
}

/// Whether it is a build that nobody gets without asking for the CPU by name.
bool is_cpu_by_choice(const Snapshot& snapshot, const Framework& framework) {
  const Package* package = snapshot.package(framework.package);
  return matches_any({"*-cpu", "*-cpu-*"}, framework.package) ||
         (package != nullptr && contains(package->version, "+cpu")) ||
         std::ranges::count(snapshot.conda_packages, "cpuonly", &Package::name) > 0;
}

Finding cpu_build(const Snapshot& snapshot, const Framework& framework) {
  Finding finding = finding_about(snapshot, framework.package, Code::CpuBuild, Severity::Note);
  finding.summary = msg("cpu-build.summary", {finding.affected});
  finding.evidence = {msg("cpu-build.evidence", {framework.folder})};
  finding.is_loss = true;
  finding.trial.inputs.push_back({ChangeKind::Package, framework.module + "-*"});
  if (framework.backend != Backend::Cpu) {  // It was chosen for other hardware, so no fix replaces it.
    finding.summary = framework.backend == Backend::Rocm ? msg("cpu-build.rocm", {finding.affected})
                                                         : msg("cpu-build.other", {finding.affected});
    finding.evidence = {msg("cpu-build.left-alone", {framework.folder})};
    finding.fixes = {
        {msg("fix.guide", {framework.title}), open_page(snapshot, profile_of(framework.module).guide)}};
    return finding;
  }
  if (const std::string* leftover = meant_for_gpu(snapshot, framework)) {
    finding.severity = Severity::Error;
    finding.evidence.push_back(msg("cpu-build.meant", {*leftover}));
  }
  finding.latent = finding.severity == Severity::Note && is_cpu_by_choice(snapshot, framework);
  if (!has_tested_builds(framework)) {
    finding.fixes = suitable_build(snapshot, framework);
    return finding;
  }
  const Installer installer = installer_of(snapshot, framework.package);
  Fix fix{msg("fix.cuda-build", {framework.title})};
  std::vector<TestedBuild> builds = tested_builds(framework.module, snapshot.platform);
  std::ranges::reverse(builds);
  if (snapshot.on_windows() && Version(Version(framework.version).text(2)) > Version(builds.front().to)) {
    fix = move_to_release(snapshot, framework, builds);
  } else if (installer.is_conda() && !snapshot.on_windows()) {
    fix.actions = install(snapshot, installer, {{framework.module, "=" + framework.version + "=cuda*"}});
  } else {
    fix.actions = uninstall(installer, {framework.package});
    const std::string package = tested_build(framework.module, Version(framework.version)).gpu_package;
    append(fix.actions, install(snapshot, wheel_installer_of(snapshot, framework.package),
                                {{package.empty() ? framework.module : package, "==" + framework.version}}));
  }
  finding.fixes = {fix};
  return finding;
}

}  // namespace

void judge_unreadable(const Snapshot& snapshot, Verdict& verdict) {
  std::map<std::string, Strings> by_package;
  for (const Unreadable& each : snapshot.unreadable) {
    if (snapshot.is_readable() || each.package.empty()) by_package[each.package].push_back(each.path);
  }
  for (const auto& [package, paths] : by_package) {
    Finding finding =
        finding_about(snapshot, package.empty() ? "python" : package, Code::Unreadable, Severity::Note);
    finding.inconclusive = true;
    finding.summary =
        package.empty() ? msg("unreadable.environment") : msg("unreadable.package", {finding.affected});
    finding.evidence = {msg("unreadable.path", {listed(paths, 3)})};
    finding.fixes = {
        {msg("fix.permissions"),
         by_hand({snapshot.on_windows() ? Command{"icacls", paths[0]} : Command{"namei", "-l", paths[0]}})}};
    // What the other rules have made of the package rests on files that only seemed to be absent, unless a
    // real
    // run has failed too.
    std::erase_if(verdict.findings, [&](const Finding& each) {
      return each.subject == finding.subject && !each.trial.step &&
             each.trial.observed != Observed::Confirmed;
    });
    verdict.skip(rule_codes(), finding.subject);
    verdict.findings.push_back(std::move(finding));
  }
}

void judge_environment(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.exists()) verdict.findings.push_back(missing_environment(snapshot));
  if (snapshot.presence == Presence::WithoutPython) verdict.findings.push_back(missing_interpreter(snapshot));
  const std::vector library_codes = {Code::CudaLibraryMissing, Code::LibraryUnloadable, Code::CudnnVersion,
                                     Code::CuptiMissing,       Code::CuptiUnusable,     Code::CpuBuild};
  for (const Framework& framework : snapshot.frameworks) {
    if (!framework.doubt.empty()) {
      // Which back end it has matters only beside a GPU.
      if (framework.cuda_build() || snapshot.expects_gpu())
        add_not_checked(snapshot, verdict, framework.package, framework.doubt, {});
      verdict.skip(library_codes, framework.package);
    } else if (!framework.cuda_build()) {
      if (framework.mixed || (snapshot.on_windows() && !profile_of(framework.module).has_gpu_on_windows))
        continue;
      if (framework.backend == Backend::Cpu && is_past_windows_support(snapshot, framework)) {
        verdict.findings.push_back(no_windows_gpu(snapshot, framework));
      } else if (snapshot.expects_gpu()) {
        verdict.findings.push_back(cpu_build(snapshot, framework));
      }
    } else if (!snapshot.probed.doubt.empty()) {
      add_not_checked(snapshot, verdict, framework.package, snapshot.probed.doubt,
                      {Code::LibraryUnloadable, Code::CuptiUnusable});
    }
  }
}

}  // namespace gpuvigil
