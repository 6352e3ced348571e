#include "examine/environment_view.hpp"

#include "compare/diff.hpp"
#include "examine/examiner.hpp"
#include "inventory/terminal.hpp"
#include "inventory/variables.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

bool same_search(const Snapshot& a, const Snapshot& b) {
  return a.variables.agrees_with(b.variables, library_variable(a.platform));
}

}  // namespace

Variables new_terminal() { return sample_terminal(os::real_disk(), os::current_user()); }

EnvironmentView::EnvironmentView(const Context& context, Environment environment, bool assume_gpu, Look look)
    : context_(&context),
      environment_(std::move(environment)),
      assume_gpu_(assume_gpu),
      variables_(inherited_variables()) {
  const std::optional<Checkup> known = Examiner(context, assume_gpu).remembered(environment_.path);
  const std::vector<Step> known_steps = known ? plan_steps(known->findings) : std::vector<Step>();
  assume_gpu_ = assume_gpu || (known && known->snapshot.assume_gpu);
  if (context.choices.captured.contains(environment_.path))
    variables_ = {.values = context.choices.captured.at(environment_.path)};
  if (look < Look::Whole || !known_steps.empty()) look_again(Depth::Load);

  if (!known_steps.empty() && !same_search(known->snapshot, checkup_.snapshot)) {
    const Variables fresh = new_terminal();
    Checkup other = Examiner(context, assume_gpu_).examine(environment_, Depth::Load, fresh);
    if (fresh.doubt.empty() && same_search(known->snapshot, other.snapshot)) {
      variables_ = fresh;
      checkup_ = std::move(other);
    }
  }
  const bool seen_only_running = std::ranges::any_of(known_steps, [](const Step& step) {
    return std::ranges::any_of(step.findings,
                               [](const Finding& each) { return each.trial.depth == Depth::Run; });
  });
  if (look == Look::AsKnown) {
    reference_.memory = memory_of_agent(context, environment_);
    reference_.memory.is_borrowed = true;
    agents_programs_ = reference_.memory.basis.programs;
  }
  if (look >= Look::Whole || seen_only_running ||
      (look == Look::Thorough && steps().empty() && !environment_.is_machine()))
    look_again(Depth::Run);
}

EnvironmentView::EnvironmentView(const Context& context, Environment environment, const Snapshot& seen,
                                 const History& history)
    : context_(&context),
      environment_(std::move(environment)),
      assume_gpu_(seen.assume_gpu),
      variables_{seen.variables.values} {
  reference_.memory = memory_of_agent(context, environment_);
  const auto known = Examiner(context, assume_gpu_).remembered(environment_.path);
  const auto run = history.last_run(environment_.path);
  if (!known || !run || run->snapshot->sweep.unfinished || !diff(*run->snapshot, known->snapshot).empty()) {
    look_again(Depth::Run);
    return;
  }
  checkup_ = *known;
  reference_.snapshot = *run->snapshot;
}

void EnvironmentView::look_again(Depth depth) {
  checkup_ =
      Examiner(*context_, assume_gpu_, environment_.is_machine() ? Strings() : Strings{environment_.path})
          .examine(environment_, depth, variables_, reference_);
}

void EnvironmentView::confirm_losses(Rehearsal& rehearsal) {
  SweepMemory& memory = reference_.memory;
  if (agents_programs_.empty() || agents_programs_ == memory.basis.programs ||
      rehearsal.assessment.is_harmless())
    return;
  for (const Target& target : rehearsal.after.sweep.targets) {
    if (target.works()) continue;
    memory.results.erase(target.statement);
    memory.runs.erase(target.module);
  }
  look_again(Depth::Run);
  rehearsal.compare_with(reference_.snapshot);
}

void EnvironmentView::follow(const Variables& before, const Variables& after) {
  for (const std::string& name :
       before.doubt.empty() && after.doubt.empty() ? loading_variables() : Strings()) {
    if (value_of(before.values, name) == value_of(after.values, name)) continue;
    variables_.values.erase(name);
    if (after.values.contains(name)) variables_.values[name] = after.values.at(name);
  }
  // So that its activation scripts are run again.
  for (const char* marker : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string active = value_of(variables_.values, marker);
    if (!active.empty() && paths::same(os::real_disk().real_path(active), environment_.prefix))
      variables_.values.erase(marker);
  }
}

}  // namespace gpuvigil
