#pragma once

#include <functional>
#include <string>

#include "base/time.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

struct WalkLimits {
  int depth = 0;
  size_t folders = 0;
  Duration time{};
};

enum class Descend { No, Yes };

/// Visits the roots and the folders below them, nearest first, until a limit is reached. It follows
/// no links, and leaves out trees that are known to be large and of no interest.
void walk_folders(os::Disk& disk, const Strings& roots, WalkLimits limits,
                  const std::function<Descend(const std::string& folder)>& visit);

}  // namespace gpuvigil
