#include "model/library.hpp"
#include "model/paths.hpp"
#include "model/version.hpp"

namespace gpuvigil {
namespace {

bool is_dll(const std::string& file_name) { return lower(file_name).ends_with(".dll"); }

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
  const std::string stem = dll ? dll_stem(lower(file_name)) : before(file_name.substr(3), ".so");
  for (const std::string known :
       {"cuda", "cudart", "cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", "cudnn", "cudnn_*",
        "cupti", "nccl", "nvrtc", "nvJitLink", "nvinfer*"}) {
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

bool provides(const std::string& package, const std::string& component) {
  const std::string family = lower(before(before(component, "_"), "Lt"));
  if (family == "cuda") return contains(package, "cuda-compat");
  if (family == "nvinfer") return contains(package, "tensorrt");
  if (family == "cudart" && contains(package, "cuda-runtime")) return true;
  if (package == "cudatoolkit") return family != "cudnn" && family != "nccl";
  return contains(package, family);
}

}  // namespace gpuvigil
