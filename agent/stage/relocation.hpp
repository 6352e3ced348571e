#pragma once

#include <string>
#include <string_view>

#include "messages/result.hpp"

namespace gpuvigil {

/// A folder and another that stands in for it. Their paths have the same length, so one can take the place of
/// the other in any file, also in a binary.
struct Relocation {
  std::string from;
  std::string to;

  Relocation back() const { return {to, from}; }
  /// With each mention of `from` replaced. It is also found with forward slashes, in a string literal and in
  /// an address.
  std::string apply(std::string text) const;
  bool is_mentioned_in(const std::string& file) const;
};

/// A hidden path in `parent` that is as long as `real`, and needs quoting in a script if and only if that
/// does. Empty if there is no room for one. Each `seed` gives another.
std::string stand_in_path(const std::string& real, const std::string& parent, const std::string& seed);

}  // namespace gpuvigil
