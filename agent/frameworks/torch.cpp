// PyTorch links its CUDA libraries, so one that is missing fails the import.
//
// On Linux it first loads a small library with the same run path. Recent releases then preload NVIDIA's
// wheels by their paths, and older ones do so only if that load failed. Which wheels, and when, is read from
// its __init__.py. On Windows it brings its own DLLs and loads every one of them, until 2.16 asks
// cuda-pathfinder for NVIDIA's instead.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "frameworks/pathfinder.hpp"
#include "frameworks/replay.hpp"

namespace gpuvigil {
namespace {

void preload_wheels(const Inspection& inspection, Replay& replay, const std::string& source, int cuda_major) {
  for (const std::string& line : lines_of(source)) {
    const Strings quoted = split(replace_all(line, "'", "\""), '"');
    if (quoted.size() != 5 || !matches("lib*.so.*[0-9]", quoted[3])) continue;
    Strings found;
    for (const std::string& site : inspection.snapshot.python.site_folders) {
      for (const std::string& wheel : {quoted[1], "cu" + std::to_string(cuda_major)}) {
        append(found,
               inspection.disk.glob(paths::join(site, "nvidia/" + wheel + "/lib"), before(quoted[3], "[")));
      }
    }
    if (!found.empty()) replay.preload(found.front());
  }
}

void import_on_linux(const Inspection& inspection, Replay& replay, const Framework& torch) {
  const std::string source = inspection.details.text(torch.folder + "/__init__.py");
  const std::string first = torch.folder + "/lib/libtorch_global_deps.so";
  if (!inspection.disk.is_file(first)) return;  // Before 1.5.
  const Resolution attempt = replay.loader().open(first);
  const bool preloads = attempt.loads() ? contains(source, "/proc/self/maps") && torch.cuda_build()
                                        : attempt.fault && !component_of(attempt.fault->name).empty();
  if (preloads) preload_wheels(inspection, replay, source, Version(torch.cuda_version)[0]);
  replay.import(first, Need::Import);
}

void import_on_windows(const Inspection& inspection, Replay& replay, const Framework& torch) {
  const Snapshot& snapshot = inspection.snapshot;
  const std::string own = paths::join(torch.folder, "lib");
  const std::string source = inspection.details.text(torch.folder + "/__init__.py");
  const bool asks_pathfinder = contains(source, "cuda.pathfinder");
  if (asks_pathfinder && torch.cuda_build() && snapshot.package("cuda-pathfinder") != nullptr) {
    find_like_pathfinder(
        inspection, replay, Version(torch.cuda_version),
        split("cudart nvJitLink nvrtc cublasLt cublas cufft curand cusolver cusparse cupti cudnn", ' '));
    // cuDNN's parts would not be found by name.
    const std::string cudnn = inspection.wheel_library("cudnn", Version(torch.cuda_version)[0]);
    for (const std::string& dll :
         inspection.disk.glob(cudnn.empty() ? own : paths::parent(cudnn), "cudnn*.dll"))
      replay.preload(dll);
  }
  Strings folders = {own, paths::join(snapshot.environment.prefix, "Library/bin"),
                     paths::join(paths::parent(snapshot.python.windows.program), "Library/bin")};
  const bool has_runtime = std::ranges::any_of(folders, [&](const std::string& folder) {
    return !inspection.disk.glob(folder, "cudart64*.dll").empty();
  });
  if (torch.cuda_build() && !has_runtime) {
    const StringMap& variables = snapshot.variables.values;
    const std::string named = value_of(variables, "CUDA_PATH_V" + replace_all(torch.cuda_version, ".", "_"));
    const std::string usual = paths::join(value_of(variables, "PROGRAMFILES"),
                                          "NVIDIA GPU Computing Toolkit/CUDA/v" + torch.cuda_version);
    folders.push_back(paths::join(named.empty() ? usual : named, "bin"));
  }
  for (const std::string& folder : folders) replay.loader().add_dll_folder(folder);
  if (asks_pathfinder && !contains(source, "\"*.dll\"")) return;
  for (const std::string& dll : inspection.disk.glob(own, "*.dll")) {
    // Where a dependency is not found, it tries again with PATH.
    const std::optional<LinkFault> fault = replay.loader().open(dll).fault;
    if (fault && fault->kind == FaultKind::Missing) {
      for (const std::string& folder : paths::split_list(value_of(snapshot.variables.values, "PATH")))
        replay.loader().add_dll_folder(folder);
    }
    replay.import(dll, Need::Import);
  }
}

/// Gives its extension module.
std::string replay_torch(const Inspection& inspection, Replay& replay, Framework& torch) {
  const std::string build = inspection.details.text(torch.folder + "/version.py");
  torch.cuda_version = assigned_in(build, "cuda");
  if (!assigned_in(build, "xpu").empty()) torch.backend = Backend::Other;
  if (!assigned_in(build, "hip").empty()) torch.backend = Backend::Rocm;
  if (!torch.cuda_version.empty()) torch.backend = Backend::Cuda;
  if (torch.cuda_build()) torch.cuda_version = Version(torch.cuda_version).text(2);
  if (torch.backend == Backend::Cpu && !contains(build, "cuda"))
    torch.doubt = msg("framework.unknown-backend");
  (inspection.snapshot.on_windows() ? import_on_windows : import_on_linux)(inspection, replay, torch);
  std::string module = inspection.native_module(torch.folder, "_C");
  replay.import(module, Need::Import);
  return module;
}

/// From the list that `torch.cuda.get_arch_list` gives, such as "sm_75 sm_80 compute_80".
Architectures torch_architectures(const Inspection& inspection, const Framework& torch) {
  const auto file =
      open_binary(inspection.details,
                  paths::join(torch.folder, inspection.snapshot.on_windows() ? "lib/torch_python.dll"
                                                                             : "lib/libtorch_python.so"));
  for (const std::string& text : file ? file->constants_with("sm_") : Strings()) {
    if (const Architectures listed = architectures_in(split(text, ' ')); !listed.lowest.empty())
      return listed;
  }
  return {};
}

void inspect_torch(Inspection& inspection, Framework& torch) {
  torch.parts = {"pytorch", "libtorch"};  // As conda calls them.
  torch.build = after(assigned_in(inspection.details.text(torch.folder + "/version.py"), "__version__"), "+");
  Replay replay(inspection, inspection.start(torch.module), torch);
  replay_torch(inspection, replay, torch);
  if (!torch.cuda_build()) return;
  torch.cudnn_version = inspection.declared_cudnn(torch.package);
  torch.architectures = torch_architectures(inspection, torch);
  const bool windows = inspection.snapshot.on_windows();
  if (const std::string linalg = torch.folder + "/lib/libtorch_cuda_linalg.so";
      inspection.disk.is_file(linalg))
    replay.import(linalg, Need::Operation);
  if (const std::string fuser = torch.folder + "/lib/libnvfuser_codegen.so"; inspection.disk.is_file(fuser))
    replay.import(fuser, Need::Optional);
  replay.finish(paths::join(torch.folder, windows ? "lib/torch_cuda.dll" : "lib/libtorch_cuda.so"));
}

}  // namespace

bool import_torch(const Inspection& inspection, Loader& loader) {
  std::optional<Framework> torch = inspection.find(torch_profile());
  if (!torch) return false;
  Replay replay(inspection, loader, *torch);
  replay_torch(inspection, replay, *torch);
  return true;
}

FrameworkProfile torch_profile() {
  return {.module = "torch",
          .title = "PyTorch",
          .guide = "https://pytorch.org/get-started/locally/",
          .inspect = inspect_torch,
          .list_gpus = "import torch; torch.cuda.init()",
          .companions = {"torchvision", "torchaudio"},
          .library_patterns = {"c10*", "torch.*", "torch_cpu.*", "torch_cuda.*", "torch_python.*"},
          .brings_cuda_wheels = true,
          .needs_numpy = false,
          .compiles_with_triton = true};
}

}  // namespace gpuvigil
