#pragma once

#include <string_view>

namespace gpuvigil {

/// Whether a package's version lies in a range such as ">=1.2,!=1.5.*", by PEP 440. A pre-release counts,
/// since it is installed already. A version or a clause that does not follow PEP 440 excludes nothing.
bool satisfies(std::string_view version, std::string_view range);

/// Whether some version lies in both ranges.
bool ranges_overlap(const std::string& one, const std::string& other);

/// The range that has the clauses of both, each once.
std::string both_ranges(const std::string& one, const std::string& other);

/// Whether `satisfies` understands the version.
bool is_release(std::string_view version);

}  // namespace gpuvigil
