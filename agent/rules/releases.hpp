#pragma once

#include <vector>

#include "frameworks/tables.hpp"
#include "model/finding.hpp"

namespace gpuvigil {

/// Whether distributions of different versions have written into the framework's folder.
bool is_mixed(const Snapshot& snapshot, const Framework& framework);

/// Uninstalls every distribution of the framework.
std::vector<Command> uninstall_framework(const Snapshot& snapshot, const Framework& framework);

/// Moves to the first of the builds that exists for this Python. If none does, the fix says which
/// Python the first needs, and makes an environment with it. `builds` must not be empty.
Fix move_to_release(const Snapshot& snapshot, const Framework& framework,
                    const std::vector<TestedBuild>& builds);

}  // namespace gpuvigil
