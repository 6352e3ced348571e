#include "fix/rehearsal.hpp"

#include "base/paths.hpp"
#include "fix/plan.hpp"
#include "fix/stage_layout.hpp"
#include "os/system.hpp"
#include "scan/memo.hpp"

namespace gpuvigil {
namespace {

ScanRequest request_for_stage(const Reference& reference, const Relocation& relocation, Activate activate) {
  ScanRequest request = reference.request;
  request.environment = relocated(request.environment, relocation);
  request.environment.identity.clear();
  request.variables = relocated(request.variables, relocation);
  StringMap& variables = request.variables.values;
  std::erase_if(variables, [&](const auto& each) {
    return activate == Activate::Anew && has(Strings{"VIRTUAL_ENV", "CONDA_PREFIX"}, each.first) &&
           each.second == relocation.to;
  });
  if (request.environment.kind == EnvironmentKind::System) variables["PYTHONUSERBASE"] = relocation.to;
  request.earlier = relocated(reference.snapshot.sweep, relocation);
  request.projects = reference.snapshot.usage.projects;
  request.finds_projects = false;
  request.wants_targets = reference.snapshot.usage.has_targets;
  if (request.environment.kind != EnvironmentKind::System) request.stands_in_for = relocation.from;
  for (std::string& folder : request.known_folders) folder = relocation.apply(folder);
  return request;
}

Result<Snapshot> scan_stage(const Reference& reference, const Relocation& relocation, Activate activate) {
  const ScanRequest request = request_for_stage(reference, relocation, activate);
  SweepMemory memory = SweepMemory::decode(
      dump_stored(with_paths_relocated(parse_object(reference.memory.encode()), relocation)));
  memory.is_borrowed = reference.memory.is_borrowed;
  forget_failures(memory);
  Memo memo;
  Snapshot seen;
  if (const auto ended = unless_it_hangs(
          request, [&] { seen = scan(request, memo, memory, os::real_world(), {}).snapshot; });
      !ended)
    return ended.error();
  if (!seen.exists() || !seen.has_interpreter()) return Error{msg("rehearsal.no-python")};
  // The search for a lost library finds the real environment's copy, which the change would take away.
  std::erase_if(seen.search.copies, [&](const Copy& each) {
    return each.borrowed && paths::is_within(each.path, reference.snapshot.environment.prefix);
  });
  seen = relocated(seen, relocation.back());
  seen.environment = reference.snapshot.environment;
  seen.tools = reference.snapshot.tools;
  if (!reference.snapshot.variables.values.contains("PYTHONUSERBASE"))
    seen.variables.values.erase("PYTHONUSERBASE");
  return seen;
}

}  // namespace

void Rehearsal::compare_with(const Snapshot& real) {
  assessment = assess(real, after, os::now());
  complete_fixes(assessment.findings, after);
}

Result<Rehearsal> rehearse(const Reference& reference, const StageOptions& options,
                           const std::function<Result<Done>(Stage&)>& change, Activate activate) {
  auto stage =
      options.showing(msg("progress.staging"), [&] { return Stage::make(reference.snapshot, options); });
  if (!stage) return stage.error();
  if (const auto changed = change(**stage); !changed) return changed.error();
  if (const auto ended = (*stage)->end_installing(); !ended) return ended.error();
  auto after = options.showing(msg("progress.checking-stage"),
                               [&] { return scan_stage(reference, (*stage)->relocation(), activate); });
  if (!after) return after.error();
  Rehearsal rehearsal{std::move(*stage), std::move(*after)};
  rehearsal.compare_with(reference.snapshot);
  return rehearsal;
}

Result<Rehearsal> rehearse(const Reference& reference, const StageOptions& options, const Actions& actions,
                           const Gathered& kept) {
  const auto run_all = [&](Stage& stage) {
    auto done = stage.put_back(kept);
    if (done) done = stage.run(actions);
    return done ? stage.repair_shared_files() : done;
  };
  return rehearse(reference, options, run_all,
                  std::ranges::any_of(actions, changes_variables) ? Activate::Anew : Activate::AsItWas);
}

void tell_sources(const Gathered& kept, const Actions& actions, const Listener& listener) {
  for (const Message& line : kept.damage) listener.note(line);
  Strings moved;
  for (const Move& move : kept.way.moves) add_once(moved, move.package().name);
  Strings installed;
  for (const Action& action : actions) append(installed, names_changed_by(action));
  if (!moved.empty()) listener.note(msg("kept.from-kept", {listed(moved, 6)}));
  if (!installed.empty()) listener.note(msg("kept.from-installer", {listed(installed, 6)}));
}

Message describe_targets(const Snapshot& snapshot) {
  const std::vector<Target>& targets = snapshot.sweep.targets;
  return msg("apply.targets", {std::to_string(std::ranges::count_if(targets, &Target::works)),
                               std::to_string(targets.size())});
}

void forget_failures(SweepMemory& memory) {
  std::erase_if(memory.results, [&](const auto& each) {
    return !each.second.is_import() || (!each.second.works() && !memory.is_borrowed);
  });
}

}  // namespace gpuvigil
