#pragma once

#include <cstdint>
#include <string_view>

namespace gpuvigil {

/// The little-endian number of `size` bytes at `offset`; zero if it does not lie within `bytes`.
inline std::uint64_t number_at(std::string_view bytes, std::uint64_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  std::uint64_t value = 0;
  for (size_t i = size; i-- > 0;) value = (value << 8) | static_cast<unsigned char>(bytes[offset + i]);
  return value;
}

/// The NUL-terminated string at `offset`; empty if that is out of range.
inline std::string_view string_at(std::string_view bytes, std::uint64_t offset) {
  if (offset >= bytes.size()) return {};
  bytes.remove_prefix(offset);
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace gpuvigil
