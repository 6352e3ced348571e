#pragma once

#include <memory>

#include "compare/assessment.hpp"
#include "fix/stage.hpp"
#include "scan/scan.hpp"
#include "scan/sweep_memory.hpp"

namespace gpuvigil {

/// An environment as a scan at depth `run` has just seen it, with what it takes to make the same scan again.
struct Reference {
  ScanRequest request;
  Snapshot snapshot;
  SweepMemory memory;  ///< It spares the next scan the targets that a change cannot have touched.
  Time began;
};

/// A change that has been made on a stage, and what a scan saw there.
struct Rehearsal {
  std::unique_ptr<Stage> stage;
  Snapshot after;  ///< With the real environment's paths.
  Assessment assessment;

  /// Makes the assessment, with its fixes.
  void compare_with(const Snapshot& real);
};

/// Whether the stage's activation scripts may differ from those that the terminal has run.
enum class Activate { AsItWas, Anew };

/// An error means that the change could not be made, or its result not be seen.
Result<Rehearsal> rehearse(const Reference& reference, const StageOptions& options,
                           const std::function<Result<Done>(Stage&)>& change,
                           Activate activate = Activate::AsItWas);
/// The kept files go in first.
Result<Rehearsal> rehearse(const Reference& reference, const StageOptions& options, const Actions& actions,
                           const Gathered& kept = {});

/// Tells which packages come from kept files, and which through an installer.
void tell_sources(const Gathered& kept, const Actions& actions, const Listener& listener);
/// "5 of 6 targets work"
Message describe_targets(const Snapshot& snapshot);
/// Leaves only what was seen to work, so that all else is tried again. A borrowed memory keeps all its
/// imports.
void forget_failures(SweepMemory& memory);

}  // namespace gpuvigil
