#pragma once

#include "explain/explain.hpp"
#include "explain/reading.hpp"

namespace gpuvigil {

/// The import that would bring the failure about again. Nothing if the failure did not come on import.
std::optional<Target> import_behind(const Failure& failure);

/// The finding that is about the same failure, or null.
const Finding* finding_with(const Failure& failure, const Checkup& checkup);

/// For a traceback that no finding accounts for: names its two sides, and says what was checked. `standing`
/// is that of the one environment that it can come from, if there is just one.
Finding diagnose(const Reading& reading, const Checkup* checkup, const Scene& scene);

}  // namespace gpuvigil
