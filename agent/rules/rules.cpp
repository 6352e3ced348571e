#include "rules/rules.hpp"

#include "rules/rule.hpp"

namespace gpuvigil {

Verdict judge(const Snapshot& snapshot) {
  Verdict verdict;
  // judge_runs comes last: it adds what the probe saw to the findings that predicted it.
  for (const auto family :
       {judge_environment, judge_packages, judge_numpy, judge_libraries, judge_cudnn, judge_cupti,
        judge_driver, judge_gpus, judge_tensorboard, judge_windows, judge_variables, judge_runs}) {
    family(snapshot, verdict);
  }
  sort_findings(verdict.findings);
  std::vector<Finding> distinct;
  for (Finding& finding : verdict.findings) {
    if (first_where(distinct, [&](const Finding& each) { return each.same_as(finding); }) == nullptr) {
      distinct.push_back(std::move(finding));
    }
  }
  verdict.findings = std::move(distinct);
  return verdict;
}

const Strings& finding_codes() {
  static const Strings codes = split(
      "bad-path-entry cpu-build cuda-library-missing cudnn-version cupti-missing cupti-unusable "
      "dependency-missing driver-failed driver-missing driver-too-old environment-missing "
      "gpu-not-listed gpu-operation-failed gpu-unsupported import-failed interpreter-missing "
      "library-unloadable no-windows-gpu not-checked numpy-abi numpy-missing operation-failed "
      "optional-library-lost package-clash pip-leftovers probe-crashed probe-hung "
      "profile-plugin-mismatch profile-plugin-missing profiler-failed shadowed-library stray-library "
      "tensorboard-broken tensorboard-elsewhere unexpected-library wsl-not-watched",
      ' ');
  return codes;
}

}  // namespace gpuvigil
