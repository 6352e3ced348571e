#pragma once

#include <vector>

#include "frameworks/tables.hpp"
#include "model/finding.hpp"

namespace gpuvigil {

/// Uninstalls every distribution of the framework.
Actions uninstall_framework(const Snapshot& snapshot, const Framework& framework);

/// Moves to the first of the builds that exists for this Python. If none does, the fix says which
/// Python the first needs, and makes an environment with it. `builds` must not be empty.
Fix move_to_release(const Snapshot& snapshot, const Framework& framework,
                    const std::vector<TestedBuild>& builds);

/// Whether each release of the framework comes in one build for CUDA, so that another CUDA takes another
/// release.
inline bool has_tested_builds(const Framework& framework) {
  return !tested_builds(framework.module, Platform::Linux).empty();
}

/// The fixes that move to a build of the framework which suits the driver and the GPUs. Never empty.
std::vector<Fix> suitable_build(const Snapshot& snapshot, const Framework& framework);

}  // namespace gpuvigil
