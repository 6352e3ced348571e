#pragma once

#include <optional>
#include <vector>

#include "model/finding.hpp"

namespace gpuvigil {

/// Of the changes between a state without the finding and `now`, those that its trial points to: by its error
/// if it has one, and else by its inputs. If it points to none, all of them.
Cause blame(const Finding& finding, const Snapshot& before, const Snapshot& now, Time at);

/// Those of the changes that the trial is known to depend on.
std::vector<Change> among_inputs(const Trial& trial, std::vector<Change> changes);

/// Whether one of the `later` changes alters a blamed thing again, without putting it back as it was.
bool continues(const Cause& cause, const std::vector<Change>& later);

/// The cause from the last good state up to now: each of its changes is joined with the `later` one of the
/// same thing, and dropped if that took it back. The changes of `also` are added.
Cause followed(const Cause& cause, const std::vector<Change>& later, const Cause& also);

/// The folders that libraries are found in, and those that the findings' causes say they were found in.
Strings library_folders_of(const Snapshot& snapshot, const std::vector<Finding>& findings);

}  // namespace gpuvigil
