// CuPy has its CUDA runtime built in. It opens NVRTC by name for its first kernel, and has one module for
// each other library, imported at first use.
//
// From 14 on, cuda-pathfinder loads them first. From 14.3 on, most modules link nothing and open their
// library by name.
#include "base/paths.hpp"
#include "frameworks/pathfinder.hpp"
#include "frameworks/replay.hpp"
#include "frameworks/tables.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

void use_cupy(const Inspection& inspection, Replay& replay, Framework& cupy) {
  const std::string site = paths::parent(cupy.folder);
  const std::string libraries = paths::join(site, "cupy_backends/cuda/libs");
  if (contains(inspection.details.text(cupy.folder + "/_environment.py"), "cuda.pathfinder"))
    find_like_pathfinder(inspection, replay, Version(cupy.cuda_version),
                         split("nvJitLink nvrtc cublasLt cublas cusparse cusolver curand cufft", ' '));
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
  for (const std::string component : {"cublas", "curand", "cusparse", "cusolver"}) {
    const Need need = component == "cublas" ? Need::Operation : Need::Optional;
    const std::string module = inspection.native_module(libraries, component);
    replay.import(module, need);
    if (!module.empty()) replay.request_component(module, need, component);
  }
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
  const Json built =
      parse_object(inspection.details.text(cupy.folder + "/.data/_wheel.json")).value("cuda", Json());
  Version cuda(built.is_string() ? built.get<std::string>() : "");
  if (cuda.empty() && cublas != nullptr) cuda = Version(suffix_of(cublas->name));
  const Package* toolkit = inspection.snapshot.conda_package("cuda-version");
  if (cuda.empty() && toolkit != nullptr) cuda = Version(Version(toolkit->version).text(1));
  const bool for_amd =
      std::ranges::any_of(links, [](const Resolution& each) { return contains(each.name, "hipblas"); });
  cupy.backend = for_amd        ? Backend::Rocm
                 : cuda.empty() ? Backend::Other
                                : Backend::Cuda;  // It has no build for the CPU.
  if (cupy.backend == Backend::Other) cupy.doubt = msg("framework.unknown-backend");
  if (!cupy.cuda_build()) return;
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
