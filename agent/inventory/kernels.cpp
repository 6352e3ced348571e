#include "inventory/kernels.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "inventory/environment.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

std::vector<KernelSpec> kernels_in(os::Disk& disk, const Strings& folders) {
  std::vector<KernelSpec> kernels;
  for (const std::string& folder : folders) {
    const std::string file = paths::join(folder, "kernel.json");
    const Json words = parse_object(disk.text(file)).value("argv", Json());
    const std::string program =
        words.is_array() && !words.empty() && words[0].is_string() ? words[0].get<std::string>() : "";
    // A bare `python` is whichever one runs Jupyter.
    if (!paths::is_absolute(program)) continue;
    const bool exists = disk.is_file(program) || disk.is_denied(paths::parent(program));
    const bool is_python = lower(paths::name(program)).starts_with("python");
    const auto environment = exists && is_python ? identify_environment(disk, program) : std::nullopt;
    kernels.push_back({paths::name(folder), file, program, exists, environment ? environment->path : ""});
  }
  return kernels;
}

}  // namespace

bool is_named_for(const std::string& kernel, const std::string& environment) {
  return lower(kernel) == lower(before(display_name(environment), "/"));
}

std::vector<KernelSpec> find_kernels(os::Disk& disk, const Environment& environment,
                                     const StringMap& variables, const std::string& home) {
  const std::string users = paths::join(UserPlaces{disk, variables, home}.data_folder(), "jupyter/kernels");
  Strings folders = paths::is_absolute(users) ? disk.glob(users, "*/") : Strings();
  if (environment.is_machine()) return kernels_in(disk, folders);
  std::erase_if(folders, [&](const std::string& folder) {
    return !is_named_for(paths::name(folder), environment.path);
  });
  if (environment.kind != EnvironmentKind::System)
    append(folders, disk.glob(paths::join(environment.prefix, "share/jupyter/kernels"), "*/"));
  return kernels_in(disk, folders);
}

}  // namespace gpuvigil
