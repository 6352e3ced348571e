#include "scan/usage.hpp"

namespace gpuvigil {

Usage usage_of(os::Disk& disk, const Snapshot& snapshot, const ScanRequest& request) {
  Usage usage{
      .projects = request.finds_projects ? find_projects(disk, snapshot, request.projects) : request.projects,
      .test_command = test_label(request.test_command)};
  usage.has_targets =
      snapshot.depth >= Depth::Load && (request.wants_targets || !snapshot.frameworks.empty() ||
                                        !usage.projects.empty() || !usage.test_command.empty());
  return usage;
}

void note_digest(os::Disk& disk, const Strings& inputs, const ScanRequest& request, Usage& usage) {
  Strings facts = {usage.sources, usage.test_command, join(usage.projects, " "),
                   request.import_sweep ? "all" : "some"};
  for (const std::string& path : inputs) facts.push_back(os::stamp_of(disk, {path}));
  usage.digest = digest(join(facts, "\n"));
}

Strings import_inputs(const Sweep& sweep) {
  Strings inputs;
  for (const auto& each : sweep.libraries) inputs.push_back(each.first);
  for (const Target& target : sweep.targets) {
    if (!target.fails() || !target.worked_at || target.failure()->frames.empty()) continue;
    if (const std::string& file = target.failure()->frames.back().file; !installed_part(file).empty())
      add_once(inputs, file);
  }
  return inputs;
}

}  // namespace gpuvigil
