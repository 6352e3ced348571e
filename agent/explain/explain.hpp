#pragma once

#include <functional>
#include <vector>

#include "explain/log.hpp"
#include "history/history.hpp"

namespace gpuvigil {

/// The environments whose paths occur in the log, as in a traceback.
Strings mentioned_in(const Log& log, const Strings& environments);

/// What the log means, tied to what is known of the machine and of the environments that it may come from.
/// `events_of` gives the latest events of an environment.
std::vector<Finding> explain(const Log& log, const std::vector<Standing>& standings,
                             const std::function<std::vector<Event>(const std::string&)>& events_of);

}  // namespace gpuvigil
