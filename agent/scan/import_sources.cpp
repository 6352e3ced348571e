// The kinds of target that are import statements.
#include "scan/project_targets.hpp"
#include "scan/target_source.hpp"

namespace gpuvigil {
namespace {

std::vector<Target> imports_of_projects(Observation& observation) {
  observation.snapshot.sweep.left_out =
      read_projects(observation.project, observation.setup, observation.probes, observation.memory);
  return project_targets(observation.project, observation.memory, observation.request.earlier);
}

template <TargetKind Kind>
std::vector<Target> installed_imports(Observation& observation) {
  std::vector<Target> targets;
  for (const Target& target : observation.installed.targets) {
    if (target.kind == Kind && (Kind == TargetKind::Framework || observation.request.import_sweep))
      targets.push_back(target);
  }
  return targets;
}

}  // namespace

TargetSource project_source() { return {imports_of_projects}; }
TargetSource framework_source() { return {installed_imports<TargetKind::Framework>}; }
TargetSource package_source() { return {installed_imports<TargetKind::Package>}; }

}  // namespace gpuvigil
