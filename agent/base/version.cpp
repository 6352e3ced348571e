#include "base/version.hpp"

#include <charconv>

#include "base/text.hpp"

namespace gpuvigil {

Version::Version(std::string_view text) {
  for (const std::string& part : split(text, '.')) {
    int number = 0;
    const char* end = part.data() + part.size();
    const auto parsed = std::from_chars(part.data(), end, number);
    if (parsed.ec != std::errc() || number < 0) break;
    numbers_.push_back(number);
    if (parsed.ptr != end) break;
  }
}

std::string Version::text(size_t count) const {
  Strings parts;
  for (size_t i = 0; i < count; ++i) parts.push_back(std::to_string((*this)[i]));
  return join(parts, ".");
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  for (size_t i = 0; i < std::max(size(), other.size()); ++i) {
    if ((*this)[i] != other[i]) return (*this)[i] <=> other[i];
  }
  return std::strong_ordering::equal;
}

}  // namespace gpuvigil
