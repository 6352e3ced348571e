#pragma once

#include <functional>

#include "base/text.hpp"
#include "base/time.hpp"

namespace gpuvigil {

/// How to start a probe in an environment.
struct ProbeSetup {
  std::string python;
  StringMap variables;
  std::string scratch;  ///< Where to make a temporary folder; empty for the system's place.
  Duration patience{};
  Strings yields;  ///< See os::Launch.
  std::function<void()> meanwhile;
  Strings protected_folders;  ///< The environment, its projects and the home folder.
};

}  // namespace gpuvigil
