#pragma once

#include "base/text.hpp"

namespace gpuvigil {

/// A requirement as packages declare it, by PEP 508: `name[extra]>=1; sys_platform == "linux"`.
struct Dependency {
  std::string name;  ///< Normalised.
  Strings extras;
  std::string range;  ///< Without spaces. Empty for any version, and for a URL.
  std::string marker;
};

/// Lower case, with each run of dots, dashes and underscores as one dash.
std::string normalise_name(const std::string& name);

Dependency parse_dependency(const std::string& text);

/// Whether a marker is true for those values of python_version, extra and the rest. An empty one is;
/// one that cannot be read is not.
bool marker_holds(const std::string& marker, const StringMap& values);

}  // namespace gpuvigil
