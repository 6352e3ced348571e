#include "rules/rules.hpp"

#include "rules/rule.hpp"

namespace gpuvigil {

Verdict judge(const Snapshot& snapshot) {
  Verdict verdict;
  // judge_runs comes last: it adds what the probe saw to the findings that predicted it.
  for (const auto family : {judge_environment, judge_numpy, judge_libraries, judge_cudnn, judge_cupti,
                            judge_driver, judge_variables, judge_runs}) {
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
      "driver-failed "
      "driver-missing environment-missing gpu-not-listed gpu-operation-failed import-failed "
      "interpreter-missing "
      "library-unloadable not-checked numpy-abi numpy-missing operation-failed optional-library-lost "
      "probe-crashed probe-hung profiler-failed unexpected-library",
      ' ');
  return codes;
}

}  // namespace gpuvigil
