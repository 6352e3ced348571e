#pragma once

#include <string>

#include "model/evidence.hpp"
#include "model/time.hpp"

/// The probes that ask NVIDIA's driver. They run in a child of gpuvigil itself, never in the agent.
namespace gpuvigil {

/// Asks the libcuda at `library` for its version and devices. Creates no CUDA context.
Driver probe_driver(const std::string& library, const StringMap& variables, Duration patience);

/// What the driver's management library says. It sees GPUs that CUDA is kept from.
struct Nvml {
  int result = 0;
  std::string version;
  int gpus = 0;
  bool idle = false;  ///< No process computes on any GPU. False if that cannot be told.
};

Nvml probe_nvml(const std::string& library, Duration patience);

/// The child's side of both: `question` is "driver" or "nvml".
int answer_driver_question(const std::string& question, const std::string& library);

}  // namespace gpuvigil
