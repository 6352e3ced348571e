#include "rules/rules.hpp"

#include "model/names.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {

namespace {

std::string signature_of(const Finding& finding, const Snapshot& snapshot) {
  Strings facts = {finding.code, finding.subject, name_of(finding.severity)};
  append(facts, finding.items);
  for (const Package& package : snapshot.packages) {
    const auto names_it = [&](const Input& input) { return input.name == package.name; };
    if (package.name == finding.subject || std::ranges::any_of(finding.inputs, names_it))
      facts.push_back(package.name + " " + package.version);
  }
  return digest(join(facts, "\n"));
}

}  // namespace

Verdict judge(const Snapshot& snapshot) {
  Verdict verdict;
  // The last two add to what the others have found: what the probe saw, and the requirements behind it.
  for (const auto family : {judge_environment, judge_packages, judge_numpy, judge_libraries, judge_cudnn,
                            judge_cupti, judge_driver, judge_gpus, judge_compilers, judge_plugins,
                            judge_extensions, judge_integrity, judge_import_order, judge_tensorboard,
                            judge_windows, judge_variables, judge_runs, judge_requirements}) {
    family(snapshot, verdict);
  }
  sort_findings(verdict.findings);
  std::vector<Finding> distinct;
  for (Finding& finding : verdict.findings) {
    if (first_where(distinct, [&](const Finding& each) { return each.same_as(finding); }) == nullptr) {
      finding.signature = signature_of(finding, snapshot);
      distinct.push_back(std::move(finding));
    }
  }
  verdict.findings = std::move(distinct);
  return verdict;
}

const Strings& finding_codes() {
  static const Strings codes = split(
      "bad-path-entry bad-variable cpu-build cuda-library-missing cudnn-mixed cudnn-version cupti-missing "
      "cupti-unusable dependency-missing driver-failed driver-missing driver-too-old duplicate-openmp "
      "environment-missing extension-mismatch files-missing files-shared gpu-not-listed "
      "gpu-operation-failed gpu-unsupported import-failed import-order interpreter-missing known-defect "
      "libdevice-missing library-unloadable needs-preload no-windows-gpu not-checked numpy-abi "
      "numpy-missing operation-failed optional-library-lost package-clash pip-leftovers probe-crashed "
      "probe-hung profile-plugin-mismatch profile-plugin-missing profiler-failed profiling-restricted "
      "requirement-unmet shadowed-library stray-library tensorboard-broken tensorboard-elsewhere "
      "tensorrt-off-path terminal-only unexpected-library version-mismatch wsl-not-watched",
      ' ');
  return codes;
}

Finding scan_failure(const Environment& environment, const Message& error) {
  Verdict verdict;
  add_not_checked({.environment = environment}, verdict, "python", msg("notice.scan-failed", {error}), {});
  return verdict.findings.front();
}

}  // namespace gpuvigil
