#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"

namespace gpuvigil {

/// The lines that differ, each behind a minus or a plus, with the line above each run behind a space. The
/// lists of files and digests that make up most of a lock file are only counted.
Strings diff_lines(const std::string& before, const std::string& after);

/// The text without the lines that were once appended to it. Nothing if they are no longer there.
std::optional<std::string> without_appended(std::string text, const std::string& appended);

}  // namespace gpuvigil
