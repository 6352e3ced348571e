#pragma once

#include "model/codes.hpp"
#include "model/traceback.hpp"

namespace gpuvigil {

/// What the `run` probe made of a fault that a rule predicted.
enum class Observed { No, Confirmed, Refuted };

/// What was tried or predicted, how that came out, and what it rests on. A rule, the probe of a framework and
/// the sweep all leave this record, and compare/ goes by it.
struct Trial {
  Depth depth = Depth::Read;  ///< The least depth that can make it.

  Strings items;                  ///< What exactly is wrong. A new item is a new regression.
  std::optional<ProbeStep> step;  ///< The step of the `run` probe that failed, if one did.
  Strings targets;                ///< The statements of those that it keeps from working.

  Observed observed = Observed::No;
  Proof refuted_by = Proof::None;  ///< Serves the rules of this scan, and is not stored.
  std::optional<Failure> failure;  ///< The error, whose traceback narrows the blame. Not stored.
  std::string symptom;             ///< A digest of how it failed.

  std::vector<Input> inputs;  ///< The changes that can be behind it. Empty if any can.
};

}  // namespace gpuvigil
