#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/loader.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// What a framework's file has to work with.
struct Inspection {
  os::Disk& disk;     ///< For what should be watched: the framework's binaries and where it searches.
  os::Disk& details;  ///< For the rest, which only changes along with its package.
  const Snapshot& snapshot;

  /// The packages that claim `file`, a path relative to `site`. The first was installed last, and so
  /// has overwritten the others.
  std::vector<const Package*> owners_of(const std::string& site, const std::string& file) const;
};

/// Recognises each framework by its import folder, and works out what it would load.
std::vector<Framework> inspect_frameworks(const Inspection& inspection);

/// Tries `names` in turn, as the framework does.
Library request_library(Loader& loader, const std::string& caller, Need need, const Strings& names);

/// Adds the NVIDIA libraries that those in the list bring in with them, such as nvJitLink.
void add_dependencies(Loader& loader, Framework& framework);

/// The libraries that a cuDNN, which loads, goes on to open by itself.
std::vector<Library> request_cudnn_parts(os::Disk& disk, Loader& loader, const Resolution& cudnn);

std::optional<Framework> inspect_tensorflow(const Inspection& inspection);

}  // namespace gpuvigil
