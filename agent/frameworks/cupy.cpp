// CuPy has its CUDA runtime built in. It opens NVRTC by name for its first kernel, and has one module for
// each other library, imported at first use.
//
// From 14 on, cuda-pathfinder loads them first: from NVIDIA's wheels, conda, the system, then CUDA_PATH.
#include "frameworks/replay.hpp"
#include "frameworks/tables.hpp"
#include "inventory/toolkits.hpp"
#include "model/json.hpp"
#include "model/paths.hpp"

namespace gpuvigil {
namespace {

Strings cuda_path_folders(const Inspection& inspection) {
  const StringMap& variables = inspection.snapshot.variables.values;
  Strings roots = {value_of(variables, "CUDA_PATH"), value_of(variables, "CUDA_HOME")};
  roots.push_back(
      paths::parent(paths::parent(inspection.disk.find_program("nvcc", value_of(variables, "PATH")))));
  const std::string* root =
      first_where(roots, [](const std::string& each) { return paths::is_absolute(each); });
  return root != nullptr ? toolkit_library_folders(inspection.disk, *root) : Strings();
}

void find_like_pathfinder(const Inspection& inspection, Replay& replay, const Version& cuda) {
  const Snapshot& snapshot = inspection.snapshot;
  const Strings conda = snapshot.environment.kind == EnvironmentKind::Conda
                            ? toolkit_library_folders(inspection.disk, snapshot.environment.prefix)
                            : Strings();
  for (const std::string& component :
       split("nvJitLink nvrtc cublasLt cublas cusparse cusolver curand cufft", ' ')) {
    const std::string name = library_file(snapshot.platform, component, library_suffix(component, cuda));
    const auto is_in = [&](const std::string& folder) { return replay.preload(paths::join(folder, name)); };
    if (replay.preload(inspection.wheel_library(component, cuda[0])) || std::ranges::any_of(conda, is_in) ||
        replay.loader().open(name).loads())
      continue;
    for (const std::string& folder : cuda_path_folders(inspection)) {
      if (is_in(folder)) break;
    }
  }
  replay.knows_wheels();
}

void use_cupy(const Inspection& inspection, Replay& replay, Framework& cupy) {
  const std::string site = paths::parent(cupy.folder);
  const std::string libraries = paths::join(site, "cupy_backends/cuda/libs");
  if (contains(inspection.details.text(cupy.folder + "/_environment.py"), "cuda.pathfinder"))
    find_like_pathfinder(inspection, replay, Version(cupy.cuda_version));
  for (const std::string& folder : cuda_path_folders(inspection)) replay.loader().add_dll_folder(folder);
  replay.import(inspection.native_module(paths::join(site, "cupy_backends/cuda/api"), "runtime"),
                Need::Import);
  const std::string caller = inspection.native_module(libraries, "nvrtc");
  replay.import(caller, Need::Import);
  if (inspection.snapshot.on_windows()) {  // It opens NVRTC with ctypes, which searches as an import does.
    replay.loader().import(
        library_file(Platform::Windows, "nvrtc", library_suffix("nvrtc", Version(cupy.cuda_version))));
  }
  replay.request_component(caller, Need::Operation, "nvrtc");
  replay.import(inspection.native_module(libraries, "cublas"), Need::Operation);
  for (const char* name : {"curand", "cusparse", "cusolver"})
    replay.import(inspection.native_module(libraries, name), Need::Optional);
  replay.import(inspection.native_module(cupy.folder + "/cuda", "cufft"), Need::Optional);
  replay.finish(caller);
}

void inspect_cupy(Inspection& inspection, Framework& cupy) {
  const std::string module =
      inspection.native_module(paths::join(paths::parent(cupy.folder), "cupy_backends/cuda/libs"), "cublas");
  const std::vector<Resolution> links =
      module.empty() ? std::vector<Resolution>() : inspection.start(cupy.module).import(module);
  const Resolution* cublas =
      first_where(links, [](const Resolution& each) { return component_of(each.name) == "cublas"; });
  if (cublas == nullptr) {  // It has no build for the CPU.
    const bool for_amd =
        std::ranges::any_of(links, [](const Resolution& each) { return contains(each.name, "hipblas"); });
    cupy.backend = for_amd ? Backend::Rocm : Backend::Other;
    return;
  }
  cupy.backend = Backend::Cuda;
  const Json built =
      parse_object(inspection.details.text(cupy.folder + "/.data/_wheel.json")).value("cuda", Json());
  const Version named(built.is_string() ? built.get<std::string>() : "");
  const Version cuda = named.empty() ? Version(suffix_of(cublas->name)) : named;
  cupy.cuda_version = cuda.size() == 1 && cuda[0] == 11 ? "11.8" : cuda.text(cuda.size());
  cupy = replay_with_preludes(inspection, cupy, {}, [&](Replay& replay, Framework& outcome) {
    use_cupy(inspection, replay, outcome);
  });
}

}  // namespace

FrameworkProfile cupy_profile() {
  return {.module = "cupy",
          .title = "CuPy",
          .guide = "https://docs.cupy.dev/en/stable/install.html",
          .inspect = inspect_cupy,
          .list_gpus = "import cupy; cupy.show_config()",
          .gpu_package = "cupy-cuda12x",
          .cuda_12_package = "cupy-cuda12x"};
}

}  // namespace gpuvigil
