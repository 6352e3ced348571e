#pragma once

#include "history/history.hpp"

namespace gpuvigil {

/// Which recorded scan the user means.

/// The last at which no incident held, and none of the regressions among `findings` or, if there is none,
/// from before the environment last ceased to be healthy.
std::optional<StoredScan> last_good_scan(const History& history, const std::string& environment,
                                         const std::vector<Finding>& findings);
/// The last whose packages are not those that are there `now`.
Result<StoredScan> previous_scan(const History& history, const std::string& environment, const Snapshot& now);
/// By its number, or the last one up to a date and time: local, or in UTC if it ends with Z.
Result<StoredScan> chosen_scan(const History& history, const std::string& environment,
                               const std::string& typed);

}  // namespace gpuvigil
