#pragma once

#include <string>

#include "model/evidence.hpp"
#include "model/time.hpp"

/// The probes that ask NVIDIA's driver. They run in a child of gpuvigil itself, never in the agent.
namespace gpuvigil {

/// Asks the libcuda at `library` for its version and devices. Creates no CUDA context.
Driver probe_driver(const std::string& library, const StringMap& variables, Duration patience);

/// Whether the NVML at `library` says that no process computes on any GPU. False if it cannot tell.
bool probe_gpu_is_idle(const std::string& library, Duration patience);

/// The child's side of both: `question` is "driver" or "idle".
int answer_driver_question(const std::string& question, const std::string& library);

}  // namespace gpuvigil
