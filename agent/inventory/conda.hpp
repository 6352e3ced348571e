#pragma once

#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// What conda-meta says is installed, sorted by name.
std::vector<Package> list_conda_packages(os::Disk& disk, const std::string& prefix);

/// What conda-meta/history says.
struct CondaHistory {
  std::string last_tool;  ///< As its command line began.
  bool conda_forge = false;
  StringMap previous;  ///< The version that the last change of each package replaced.
};

CondaHistory parse_conda_history(const std::string& text);

}  // namespace gpuvigil
