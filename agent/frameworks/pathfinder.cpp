#include "frameworks/pathfinder.hpp"

#include "base/paths.hpp"
#include "frameworks/tables.hpp"
#include "inventory/toolkits.hpp"

namespace gpuvigil {
namespace {

/// On Windows, CUPTI is named by year up to CUDA 13.4.
bool preload_from(const Inspection& inspection, Replay& replay, const std::string& folder,
                  const std::string& name) {
  const bool any_name = inspection.snapshot.on_windows() && component_of(name) == "cupti";
  return std::ranges::any_of(
      any_name ? inspection.disk.glob(folder, "cupti64_*.dll") : Strings{paths::join(folder, name)},
      [&](const std::string& path) { return replay.preload(path); });
}

}  // namespace

Strings cuda_path_folders(const Inspection& inspection) {
  const StringMap& variables = inspection.snapshot.variables.values;
  Strings roots = {value_of(variables, "CUDA_PATH"), value_of(variables, "CUDA_HOME")};
  roots.push_back(
      paths::parent(paths::parent(inspection.disk.find_program("nvcc", value_of(variables, "PATH")))));
  const std::string* root =
      first_where(roots, [](const std::string& each) { return paths::is_absolute(each); });
  return root != nullptr ? toolkit_library_folders(inspection.disk, *root) : Strings();
}

void find_like_pathfinder(const Inspection& inspection, Replay& replay, const Version& cuda,
                          const Strings& components) {
  const Snapshot& snapshot = inspection.snapshot;
  const Strings conda = snapshot.environment.kind == EnvironmentKind::Conda
                            ? toolkit_library_folders(inspection.disk, snapshot.environment.prefix)
                            : Strings();
  const Strings toolkit = cuda_path_folders(inspection);
  for (const std::string& component : components) {
    const std::string suffix = component == "cudnn" ? "9" : library_suffix(component, cuda);
    const std::string name = library_file(snapshot.platform, component, suffix);
    const auto is_in = [&](const std::string& folder) {
      return preload_from(inspection, replay, folder, name);
    };
    if (replay.preload(inspection.wheel_library(component, cuda[0])) || std::ranges::any_of(conda, is_in) ||
        replay.loader().open(name).loads())
      continue;
    for (const std::string& folder : toolkit) {
      if (is_in(folder)) break;
    }
  }
  replay.knows_wheels();
}

}  // namespace gpuvigil
