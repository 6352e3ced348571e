#include "model/library.hpp"

namespace gpuvigil {

const Resolution& Library::result() const {
  if (attempts.back().loads()) return attempts.back();
  if (const auto* found = first_where(attempts, [](const Resolution& r) { return !r.path.empty(); })) {
    return *found;
  }
  const auto* named = first_where(attempts, [this](const Resolution& r) { return r.name == name; });
  return named != nullptr ? *named : attempts.front();
}

std::string component_of(const std::string& file_name) {
  if (!matches("lib*.so*", file_name)) return {};
  std::string stem = before(file_name.substr(3), ".so");
  for (const char* known : {"cuda", "cudart", "cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse",
                            "cudnn", "cudnn_*", "cupti", "nccl", "nvrtc", "nvJitLink", "nvinfer*"}) {
    if (matches(known, stem)) return stem;
  }
  return {};
}

std::string suffix_of(const std::string& file_name) { return after(file_name, ".so."); }

bool provides(const std::string& package, const std::string& component) {
  const std::string family = lower(before(before(component, "_"), "Lt"));
  if (family == "cuda") return contains(package, "cuda-compat");
  if (family == "nvinfer") return contains(package, "tensorrt");
  if (family == "cudart" && contains(package, "cuda-runtime")) return true;
  if (package == "cudatoolkit") return family != "cudnn" && family != "nccl";
  return contains(package, family);
}

}  // namespace gpuvigil
