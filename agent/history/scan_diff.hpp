#pragma once

#include "history/history.hpp"
#include "model/json.hpp"

namespace gpuvigil {

/// An environment that was deleted counts as empty.
std::vector<Change> changes_between(const StoredScan& from, const StoredScan& to);

/// Two scans and their differences, as `diff --json` and the API give them.
Json comparison_as_json(const StoredScan& from, const StoredScan& to);

}  // namespace gpuvigil
