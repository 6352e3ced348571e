// PaddlePaddle has its CUDA runtime built in, and opens each other library by name at its first use.
//
// Builds that depend on NVIDIA's wheels look there first, for the names with a version. On Linux the others
// ask for the names without one, which only a toolkit's development files have. Its builds for CUDA 12 and
// later are on an index of its own, so a fix names its guide.

#include "base/paths.hpp"
#include "frameworks/replay.hpp"
#include "frameworks/tables.hpp"

namespace gpuvigil {
namespace {

class PaddleLoads {
 public:
  PaddleLoads(const Inspection& inspection, Replay& replay, Framework& paddle, bool uses_wheels)
      : inspection_(inspection), replay_(replay), paddle_(paddle), uses_wheels_(uses_wheels) {}

  void request(const std::string& caller, const std::string& component, Need need) {
    const Platform platform = inspection_.snapshot.platform;
    const Version cuda(paddle_.cuda_version);
    const std::string soname = library_file(
        platform, component,
        component == "cudnn" ? Version(paddle_.cudnn_version).text(1) : library_suffix(component, cuda));
    const bool has_version = uses_wheels_ || platform == Platform::Windows;
    const std::string name = has_version ? soname : library_file(platform, component, "");
    if (uses_wheels_) replay_.preload(inspection_.wheel_library(component, cuda[0]));
    Strings names = {name};
    // For these it also tries the toolkit that it was built with.
    if (platform == Platform::Linux && (component == "cudnn" || component == "cupti"))
      names.push_back("/usr/local/cuda/lib64/" + name);
    replay_.request(caller, need, names, has_version ? "" : soname);
  }

 private:
  const Inspection& inspection_;
  Replay& replay_;
  Framework& paddle_;
  bool uses_wheels_;
};

/// A setting of its build that is off reads "False".
std::string built_with(const std::string& build, const std::string& name) {
  const std::string value = assigned_in(build, name);
  return value == "False" ? "" : value;
}

Backend backend_of(const Snapshot& snapshot, const Framework& paddle, const std::string& build) {
  if (!built_with(build, "hip_version").empty() || matches_any({"*-rocm", "*-dcu"}, paddle.package))
    return Backend::Rocm;
  if (!built_with(build, "cuda_version").empty()) return Backend::Cuda;
  const bool has_plugin = std::ranges::any_of(
      snapshot.packages, [](const Package& each) { return each.name.starts_with("paddle-custom-"); });
  return has_plugin || paddle.package.ends_with("-xpu") ? Backend::Other : Backend::Cpu;
}

void use_paddle(const Inspection& inspection, Replay& replay, Framework& paddle, const std::string& build) {
  const std::string own = paths::join(paddle.folder, "libs");
  replay.loader().add_dll_folder(own);
  std::string caller = inspection.native_module(paddle.folder + "/base", "libpaddle");
  if (caller.empty()) caller = inspection.native_module(paddle.folder + "/fluid", "libpaddle");
  const std::vector<Resolution> links = replay.import(caller, Need::Import);
  if (!paddle.cuda_build()) return;
  for (const Resolution& link : links) {
    if (has(Strings{"libphi.so", "libphi_core.so"}, link.name) && link.loads()) caller = link.path;
  }
  const bool uses_wheels = built_with(build, "with_pip_cuda_libraries") == "ON";
  PaddleLoads loads(inspection, replay, paddle, uses_wheels);
  for (const char* component : {"cublas", "cudnn"}) loads.request(caller, component, Need::Operation);
  for (const char* component : {"curand", "cusolver", "cusparse"})
    loads.request(caller, component, Need::Optional);
  if (!inspection.snapshot.on_windows()) loads.request(caller, "cupti", Need::Profiling);
  if (uses_wheels) replay.knows_wheels();
  replay.finish(caller);
  if (has(paddle.search_folders, own)) paddle.link_folder = own;
}

void inspect_paddle(Inspection& inspection, Framework& paddle) {
  const std::string build = inspection.details.text(paddle.folder + "/version/__init__.py") +
                            inspection.details.text(paddle.folder + "/version.py");
  // Its two packages write to one folder, and the last one installed decides.
  paddle.mixed = paddle.owners.size() > 1 && has(paddle.owners, "paddlepaddle-gpu") &&
                 paddle.package != "paddlepaddle-gpu";
  paddle.backend = backend_of(inspection.snapshot, paddle, build);
  if (paddle.cuda_build()) {
    paddle.cuda_version = Version(built_with(build, "cuda_version")).text(2);
    paddle.cudnn_version =
        Version(built_with(build, "cudnn_version")).text(1);  // It only warns of an older minor version.
  }
  if (!contains(build, "cuda_version")) paddle.doubt = msg("framework.unknown-backend");
  Replay replay(inspection, inspection.start(paddle.module), paddle);
  use_paddle(inspection, replay, paddle, build);
}

}  // namespace

FrameworkProfile paddle_profile() {
  return {.module = "paddle",
          .title = "PaddlePaddle",
          .guide = "https://www.paddlepaddle.org.cn/install/quick",
          .inspect = inspect_paddle,
          .list_gpus = "import paddle; paddle.utils.run_check()",
          .cpu_packages = {"paddlepaddle"}};
}

}  // namespace gpuvigil
