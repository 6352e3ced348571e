#pragma once

#include <string>

#include "base/time.hpp"
#include "model/evidence.hpp"

/// The probes that ask NVIDIA's driver. They run in a child of gpuvigil itself, never in the agent.
namespace gpuvigil {

/// Asks the libcuda at `library` for its version and devices. Creates no CUDA context.
Driver probe_driver(const std::string& library, const StringMap& variables, Duration patience);

/// What the driver's management library says. It sees GPUs that CUDA is kept from.
struct Nvml {
  int result = 0;
  std::string version;
  int gpus = 0;
  bool no_processes = false;  ///< It lists none that computes on any GPU. False if it cannot be asked.
  // Of the busiest GPU. They stay at 100 if it cannot be asked.
  int busy_percent = 100;
  int memory_percent = 100;
};

/// Whether a probe can compute without disturbing anyone. Windows' display driver model, which WSL 2 uses
/// too, keeps the list of processes to itself, and its desktop always takes a little.
inline bool is_idle(const Nvml& nvml, bool under_windows_driver) {
  return under_windows_driver ? nvml.busy_percent <= 10 && nvml.memory_percent <= 20 : nvml.no_processes;
}

Nvml probe_nvml(const std::string& library, Duration patience);

/// The child's side of both: `question` is "driver" or "nvml".
int answer_driver_question(const std::string& question, const std::string& library);

}  // namespace gpuvigil
