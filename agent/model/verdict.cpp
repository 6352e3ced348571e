#include "model/verdict.hpp"
#include <functional>

namespace gpuvigil {
namespace {

/// For a finding that the rules no longer make. If its targets now fail for another reason, it is not mended.
Outcome outcome_of_targets(const Finding& finding, const Sweep& sweep) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(finding.trial.targets, [&](const std::string& statement) {
      const Target* target = sweep.target(statement);
      return target != nullptr && test(*target);
    });
  };
  if (any([&](const Target& each) {
        return each.is_pending() || (finding.is_regression() && !each.doubt().empty());
      }))
    return Outcome::NotChecked;
  return any(std::mem_fn(&Target::works)) && !any(std::mem_fn(&Target::fails)) ? Outcome::Passed
                                                                               : Outcome::SubjectGone;
}

/// A crash or a hang can come in any step, so whether it is over depends on the step that it came in.
bool repeated_step(const Finding& finding, const Snapshot& snapshot) {
  const Framework* framework = snapshot.framework_of(finding.subject);
  const RunReport* run = framework != nullptr ? snapshot.run_of(framework->module) : nullptr;
  if (!finding.trial.step || run == nullptr ||
      (!framework->cuda_build() && *finding.trial.step >= ProbeStep::Compute))
    return true;
  const RunStep* step = run->step(*finding.trial.step);
  return step != nullptr && step->ending != Ending::Skipped;
}

}  // namespace

void Verdict::skip(const std::vector<Code>& codes, const std::string& subject) {
  for (const Code code : codes) skipped.insert({code, subject});
}

bool has_subject(const Snapshot& snapshot, const Check& check) {
  const std::string& name = check.subject;
  return snapshot.environment.is_machine() || info_of(check.code).about != About::Package ||
         name == "python" || snapshot.package(name) != nullptr || snapshot.conda_package(name) != nullptr ||
         snapshot.framework_of(name) != nullptr;
}

Outcome outcome_of(const Finding& finding, const Snapshot& snapshot, const Verdict& verdict) {
  const Finding* found = finding_for(verdict.findings, finding.check());
  if (found == nullptr && !snapshot.is_readable())
    return finding.code == Code::Unreadable ? Outcome::Passed : Outcome::NotChecked;
  if (found == nullptr && snapshot.depth == Depth::Run && finding.is_of_targets())
    return outcome_of_targets(finding, snapshot.sweep);
  if (found == nullptr && !has_subject(snapshot, finding.check())) return Outcome::SubjectGone;
  // What a deeper scan saw outranks this one.
  if (finding.trial.depth > snapshot.depth) return Outcome::NotChecked;
  if (found != nullptr)
    return found->trial.observed == Observed::Refuted ? Outcome::Refuted : Outcome::Failed;
  return verdict.skipped.contains(finding.check()) || !repeated_step(finding, snapshot) ? Outcome::NotChecked
                                                                                        : Outcome::Passed;
}

}  // namespace gpuvigil
