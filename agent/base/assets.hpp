#pragma once

#include <span>
#include <string_view>

namespace gpuvigil {

/// A file of the source tree that was compiled into the program.
struct Asset {
  std::string_view name;  ///< Its path from the root of the tree.
  std::string_view content;
};

/// All of them, sorted by name.
std::span<const Asset> assets();

/// The content of one, or nothing if there is no such file.
inline std::string_view asset(std::string_view name) {
  for (const Asset& each : assets()) {
    if (each.name == name) return each.content;
  }
  return {};
}

}  // namespace gpuvigil
