#include "model/library.hpp"
#include "base/paths.hpp"
#include "base/version.hpp"

namespace gpuvigil {
namespace {

bool is_dll(const std::string& file_name) { return lower(file_name).ends_with(".dll"); }

/// A wheel that bundles a library adds eight hex digits to its name.
std::string without_hash(const std::string& stem) {
  const std::string tail = after(stem, "-");
  return tail.size() == 8 && tail.find_first_not_of("0123456789abcdef") == std::string::npos
             ? before(stem, "-")
             : stem;
}

/// What stands before "64_11.dll", "_120_0.dll" or ".dll".
std::string dll_stem(const std::string& name) {
  if (contains(name, "64_")) return before(name, "64_");
  return name.starts_with("nvjitlink_") ? before(name, "_") : before(name, ".dll");
}

}  // namespace

const Resolution& Library::result() const {
  if (attempts.back().loads()) return attempts.back();
  if (const auto* found = first_where(attempts, [](const Resolution& r) { return !r.path.empty(); })) {
    return *found;
  }
  const auto* named = first_where(attempts, [this](const Resolution& r) { return r.name == name; });
  return named != nullptr ? *named : attempts.front();
}

std::string component_of(const std::string& file_name) {
  const bool dll = is_dll(file_name);
  if (!dll && !matches("lib*.so*", file_name)) return {};
  if (dll && lower(file_name) == "nvcuda.dll") return "cuda";
  const std::string stem =
      dll ? dll_stem(lower(file_name)) : without_hash(before(file_name.substr(3), ".so"));
  for (const std::string known :
       {"cuda",      "cudart",   "cublas",       "cublasLt",   "cufft",  "curand",       "cusolver",
        "cusparse",  "cudnn",    "cudnn_*",      "cupti",      "nccl",   "nvrtc",        "nvrtc-builtins",
        "nvJitLink", "nvinfer*", "nvonnxparser", "cusparseLt", "cufile", "nvshmem_host", "nvToolsExt"}) {
    if (dll && known == "cuda") continue;
    if (matches(dll ? lower(known) : known, stem)) return contains(known, "*") ? stem : known;
  }
  return {};
}

std::string suffix_of(const std::string& file_name) {
  if (!is_dll(file_name)) return after(file_name, ".so.");
  const std::string name = lower(file_name);
  std::string digits = before(before(after(name.substr(dll_stem(name).size()), "_"), ".dll"), "_");
  // No major version has got as far as 50, so "80" is 8.0.
  if (!contains(digits, ".") && Version(digits)[0] >= 50) digits.insert(digits.size() - 1, ".");
  return digits;
}

std::string library_file(Platform platform, const std::string& component, const std::string& suffix) {
  if (platform == Platform::Linux) return "lib" + component + ".so" + (suffix.empty() ? "" : "." + suffix);
  if (!suffix.empty() && (component == "nvrtc" || component == "nvJitLink")) {
    return component + (component == "nvrtc" ? "64_" : "_") + replace_all(Version(suffix).text(2), ".", "") +
           "_0.dll";
  }
  return component + (suffix.empty() ? "" : "64_" + replace_all(suffix, ".", "")) + ".dll";
}

std::string driver_file(Platform platform) {
  return platform == Platform::Windows ? "nvcuda.dll" : "libcuda.so.1";
}

std::string library_name_in(const std::string& path) {
  std::string name = paths::name(path);
  const std::string component = component_of(name);
  if (component.empty() || !is_dll(name)) return name;
  return replace_all(lower(name), lower(component), component);
}

std::string library_pattern(Platform platform) {
  return platform == Platform::Windows ? "*.dll" : "lib*.so*";
}

bool is_visual_cpp_runtime(const std::string& file_name) {
  return std::ranges::any_of(
      Strings{"msvcp1*.dll", "msvcr1*.dll", "vcruntime1*.dll", "concrt1*.dll", "vcomp1*.dll"},
      [&](const std::string& pattern) { return matches(pattern, lower(file_name)); });
}

std::string family_of(const std::string& component) {
  return component == "cublasLt" ? "cublas" : before(before(component, "_"), "-");
}

NvidiaWheel nvidia_wheel(const std::string& component, int cuda_major, Platform platform) {
  const std::string family = lower(family_of(component));
  if (family == "nvinfer" || family == "nvonnxparser")
    return {"tensorrt-cu" + std::to_string(cuda_major) + "-libs", "tensorrt_libs"};
  const StringMap other_names = {{"cudart", "cuda_runtime"},
                                 {"cupti", "cuda_cupti"},
                                 {"nvrtc", "cuda_nvrtc"},
                                 {"nvcc", "cuda_nvcc"},
                                 {"nvtoolsext", "nvtx"}};
  const std::string stem = other_names.contains(family) ? other_names.at(family) : family;
  const std::string name = "nvidia-" + replace_all(stem, "_", "-");
  const std::string generation = "cu" + std::to_string(cuda_major);
  // From CUDA 13 on, the parts of the toolkit share one folder, and their names have no suffix.
  if (cuda_major < 13 || has(Strings{"cudnn", "nccl", "nvshmem", "cusparselt"}, family)) {
    return {name + "-" + generation, "nvidia/" + stem + "/" + wheel_library_folder(platform)};
  }
  return {name, "nvidia/" + generation + (platform == Platform::Windows ? "/bin/x86_64" : "/lib")};
}

std::string conda_package_of(const std::string& component) {
  std::string family = lower(family_of(component));
  if (has(Strings{"cudnn", "nccl", "cusparselt"}, family)) return family;
  if (has(Strings{"cudart", "cupti", "nvrtc"}, family)) return "cuda-" + family;
  if (family == "nvtoolsext") return "cuda-nvtx";
  if (family == "nvshmem") return "libnvshmem3";
  return family == "nvinfer" || family == "nvonnxparser" ? "" : "lib" + family;
}

bool provides(const std::string& package, const std::string& component) {
  const std::string family = lower(family_of(component));
  if (family == "cusparse" && contains(package, "cusparselt")) return false;
  if (family == "nvtoolsext") return contains(package, "nvtx");
  if (family == "cuda") return contains(package, "cuda-compat");
  if (family == "nvinfer" || family == "nvonnxparser") return contains(package, "tensorrt");
  if (family == "cudart" && contains(package, "cuda-runtime")) return true;
  if (package == "cudatoolkit") return family != "cudnn" && family != "nccl";
  return contains(package, family);
}

}  // namespace gpuvigil
