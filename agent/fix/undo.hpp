#pragma once

#include <optional>

#include "model/finding.hpp"

namespace gpuvigil {

/// The fix that takes back the changes that the finding is blamed on, where a command can do that.
std::optional<Fix> undo_for(const Finding& finding, const Snapshot& snapshot);

}  // namespace gpuvigil
