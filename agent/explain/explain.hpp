#pragma once

#include <functional>

#include "explain/log.hpp"
#include "history/history.hpp"

namespace gpuvigil {

/// What there is to compare a log with.
struct Scene {
  std::vector<Checkup> checkups;  ///< The machine, and the environments that the log may come from.
  std::string unknown_origin;     ///< The site-packages folder in the log, if it is none of theirs.
  std::function<std::vector<Event>(const std::string&)> events_of;  ///< An environment's latest.
  /// Tries those targets in the environment now. Not set where nothing may be run.
  std::function<Checkup(const Environment&, const std::vector<Target>&)> try_now;
};

/// What the log means, tied to what is known of the machine and of the environments that it may come from.
std::vector<Finding> explain(const Log& log, const Scene& known);

}  // namespace gpuvigil
