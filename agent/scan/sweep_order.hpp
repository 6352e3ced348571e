#pragma once

#include "scan/import_runner.hpp"

namespace gpuvigil {

/// What to try first after a change, so that a fault is told within the time that its import takes.

/// The targets that are the likeliest to have broken: those whose declared
/// bounds the change has left, and those that take a name from a changed package which it no longer has.
std::deque<Target*> suspects_of(const Impact& impact, const std::deque<Target*>& pending,
                                const SweepMemory& memory, const Snapshot& snapshot, ImportRunner& runner);

/// Those of the changed packages come first, then those that use one directly.
std::deque<Target*> in_order_of_risk(const Impact& impact, std::deque<Target*> pending);

}  // namespace gpuvigil
