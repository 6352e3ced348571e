#pragma once

#include <chrono>
#include <string>

namespace gpuvigil {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

/// In UTC, to the second: "2026-12-25T14:05:00Z".
std::string to_iso(Time time);
/// The reverse. A text of another form gives the epoch.
Time from_iso(const std::string& text);

}  // namespace gpuvigil
