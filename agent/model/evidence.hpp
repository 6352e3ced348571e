#pragma once

#include <string>
#include <vector>

#include "model/messages.hpp"
#include "model/text.hpp"

namespace gpuvigil {

/// How one step of a probe ended. Skipped also covers a probe that was ended from outside.
enum class Ending { Skipped, Ok, Failed, Crashed, Hung };

/// What happened when one library was really loaded.
struct LoadResult {
  std::string path;
  Ending ending = Ending::Skipped;
  Message message;
  std::string version;      ///< As the library itself gives it.
  Strings missing_symbols;  ///< Entry points that its users call and that it lacks.
};

struct Gpu {
  std::string name;
  std::string capability;

  bool operator==(const Gpu&) const = default;
};

/// The driver's library and, from depth `load`, its answers.
struct Driver {
  std::string library;   ///< Real path; empty if none is found.
  std::string found_in;  ///< The folder that the loader takes it from.
  Ending ending = Ending::Skipped;
  Message message;
  int result = 0;  ///< What cuInit returned.
  std::string cuda_version;
  std::vector<Gpu> gpus;
  std::string version;  ///< Of the library, such as 570.86.10.
  std::string hidden;   ///< Another copy, further along the search.
  int nvml_result = 0;
  int nvml_gpus = 0;      ///< NVML also counts those that CUDA_VISIBLE_DEVICES hides.
  bool deferred = false;  ///< It was not asked, since that would wake the GPU on battery.
};

/// One step of the `run` probe: "import", "devices", "compute", "array" or "profile".
struct RunStep {
  std::string name;
  Ending ending = Ending::Skipped;
  Message message;
  Strings log;  ///< The end of what was printed during a step that went wrong.
};

/// What happened when one module was really imported and used.
struct RunReport {
  std::string module;
  std::vector<RunStep> steps;
  Strings gpus;
  Strings mapped;  ///< Real paths of the NVIDIA libraries in the process at its end.
  Strings others;  ///< Likewise, of Intel's OpenMP and of the file that was asked about.

  const RunStep* step(const std::string& name) const {
    return first_where(steps, [&](const RunStep& each) { return each.name == name; });
  }
  bool passed(const std::string& name) const {
    const RunStep* found = step(name);
    return found != nullptr && found->ending == Ending::Ok;
  }
};

}  // namespace gpuvigil
