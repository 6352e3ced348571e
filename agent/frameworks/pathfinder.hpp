#pragma once

#include "base/version.hpp"
#include "frameworks/replay.hpp"

namespace gpuvigil {

/// NVIDIA's cuda-pathfinder, which loads a library from NVIDIA's wheels, conda, the system, then CUDA_PATH.

/// The library folders of the toolkit that CUDA_PATH, CUDA_HOME or the nvcc on PATH names.
Strings cuda_path_folders(const Inspection& inspection);

/// Loads each of the components that it would find for that CUDA.
void find_like_pathfinder(const Inspection& inspection, Replay& replay, const Version& cuda,
                          const Strings& components);

}  // namespace gpuvigil
