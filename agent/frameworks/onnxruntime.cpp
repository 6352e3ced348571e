// ONNX Runtime loads its CUDA provider when a session is made, and uses the CPU if that fails. The provider
// links its libraries, and its imports say which CUDA it is for: version numbers are reused across builds.
//
// It has no run path to NVIDIA's wheels. They serve only after preload_dlls(), or after PyTorch has loaded
// them.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/replay.hpp"

namespace gpuvigil {
namespace {

std::string provider_file(const Inspection& inspection, const Framework& onnx, const std::string& name) {
  const std::string stem = "onnxruntime_providers_" + name;
  const std::string path = paths::join(
      onnx.folder, inspection.snapshot.on_windows() ? "capi/" + stem + ".dll" : "capi/lib" + stem + ".so");
  return inspection.disk.is_file(path) ? path : "";
}

/// All its distributions write to one folder. The last one installed decides, even if the provider stays.
void find_overwriting(const Inspection& inspection, Framework& onnx) {
  const std::string* for_gpu =
      first_where(onnx.owners, [](const std::string& name) { return name.ends_with("-gpu"); });
  const std::string module =
      paths::name(inspection.native_module(onnx.folder + "/capi", "onnxruntime_pybind11_state"));
  for (const SharedFiles& shared : inspection.snapshot.integrity.shared_files) {
    if (for_gpu == nullptr || !has(shared.packages, *for_gpu) ||
        !has(shared.files, "onnxruntime/capi/" + module))
      continue;
    onnx.mixed = shared.packages.front() != *for_gpu;
    onnx.package = *for_gpu;
    onnx.version = inspection.snapshot.package(*for_gpu)->version;
  }
}

bool preload_dlls(const Inspection& inspection, Replay& replay, const Framework& onnx) {
  const std::string source = inspection.details.text(onnx.folder + "/__init__.py");
  const int major = Version(field_of(inspection.details.text(onnx.folder + "/capi/build_and_package_info.py"),
                                     "cuda_version", '='))[0];
  if (!contains(source, "def preload_dlls") || major < 12 || (major > 12 && !contains(source, "\"cu{")))
    return false;
  std::string components = "cublasLt cublas nvrtc curand cufft cudart cudnn";
  if (inspection.snapshot.on_windows()) {
    components =
        "cublasLt cublas cufft cudart cudnn_engines_runtime_compiled cudnn_engines_precompiled "
        "cudnn_heuristic "
        "cudnn_ops cudnn_adv cudnn_graph cudnn";
  }
  for (const std::string& component : split(components, ' '))
    replay.preload(inspection.wheel_library(component, major));
  return true;
}

/// Up to 1.15 the wheels for Linux link nothing of NVIDIA's. A generated file loads it all by name instead.
void preload_by_name(const Inspection& inspection, Replay& replay, const Framework& onnx) {
  for (const std::string& line : lines_of(inspection.details.text(onnx.folder + "/capi/_ld_preload.py"))) {
    const std::string name = before(after(line, "CDLL(\""), "\"");
    if (!component_of(name).empty())
      replay.request("", provides("tensorrt", component_of(name)) ? Need::Optional : Need::Gpu, {name});
  }
}

void make_session(const Inspection& inspection, Replay& replay, Framework& onnx) {
  replay.import(inspection.native_module(onnx.folder + "/capi", "onnxruntime_pybind11_state"), Need::Import);
  const std::string provider = provider_file(inspection, onnx, "cuda");
  const auto has_provider = [&](const char* name) { return !provider_file(inspection, onnx, name).empty(); };
  if (has_provider("openvino") || inspection.disk.is_file(onnx.folder + "/capi/DirectML.dll"))
    onnx.backend = Backend::Other;
  if (has_provider("rocm") || has_provider("migraphx")) onnx.backend = Backend::Rocm;
  if (!onnx.mixed && (!provider.empty() || onnx.library("cudart") != nullptr)) onnx.backend = Backend::Cuda;
  if (onnx.backend == Backend::Cpu && !onnx.mixed && onnx.package.ends_with("-gpu"))
    onnx.doubt = msg("framework.unknown-backend");
  if (!onnx.cuda_build()) return;
  replay.import(provider_file(inspection, onnx, "shared"), Need::Gpu, Importer::Native);
  preload_by_name(inspection, replay, onnx);
  const auto is_lacking = [](const Library& each) {
    return each.need == Need::Gpu && !each.result().loads();
  };
  if (std::ranges::none_of(onnx.libraries, is_lacking)) replay.import(provider, Need::Gpu, Importer::Native);
  const Library* runtime = onnx.library(onnx.library("cudart") != nullptr ? "cudart" : "cublas");
  const Version named(runtime != nullptr ? suffix_of(runtime->name) : "");
  // Every CUDA 11 has the same names, and its last release serves all the builds.
  onnx.cuda_version = named[0] == 11 ? "11.8" : named.text(named.size());
  onnx.cudnn_version = Version(inspection.declared_cudnn(onnx.package)).text(1);
  if (onnx.cudnn_version == "0") onnx.cudnn_version.clear();
  // Recent builds open cuDNN only for the operators that use it.
  if (!onnx.cudnn_version.empty()) replay.request_component(provider, Need::Optional, "cudnn");
  replay.import(provider_file(inspection, onnx, "tensorrt"), Need::Optional, Importer::Native);
  replay.finish(provider);
}

void inspect_onnxruntime(Inspection& inspection, Framework& onnx) {
  find_overwriting(inspection, onnx);
  const PreludeModel preload{{.call = "preload_dlls"},
                             [&](Replay& replay) { return preload_dlls(inspection, replay, onnx); }};
  onnx = replay_with_preludes(inspection, onnx, {preload}, [&](Replay& replay, Framework& outcome) {
    make_session(inspection, replay, outcome);
  });
}

}  // namespace

FrameworkProfile onnxruntime_profile() {
  return {.module = "onnxruntime",
          .title = "ONNX Runtime",
          .guide = "https://onnxruntime.ai/docs/install/",
          .inspect = inspect_onnxruntime,
          .list_gpus = "import onnxruntime; onnxruntime.print_debug_info()",
          .gpu_package = "onnxruntime-gpu",
          .cpu_packages = {"onnxruntime"},
          .wants_tensorrt = true};
}

}  // namespace gpuvigil
