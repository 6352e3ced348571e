// Which NVIDIA libraries an installed TensorFlow asks for, and from where.
//
// Up to 1.13 it links them. Later releases call dlopen, with names fixed at build time and recorded
// in cuda_config.h. Whose run path counts is the subtle part: several of its binaries may hold the
// function that calls dlopen, and the first of them to be loaded serves all the others. That is
// _pywrap_tensorflow_internal.so in 2.4 to 2.10 and libtensorflow_framework.so before and after,
// which is why 2.16.1 misses wheels that libtensorflow_cc.so's run path does name.
//
// On Windows it calls LoadLibrary with a bare name, so PATH counts whatever the Python.
#include "base/paths.hpp"
#include "binary/elf.hpp"
#include "frameworks/replay.hpp"
#include "frameworks/tables.hpp"
#include "inventory/packages.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

/// What the package says about its own build.
class BuildFiles {
 public:
  BuildFiles(os::Disk& disk, const std::string& folder)
      : info_(disk.text(folder + "/python/platform/build_info.py")) {
    for (const char* header :
         {"third_party/gpus/cuda/cuda_config.h", "external/local_config_cuda/cuda/cuda/cuda_config.h",
          "third_party/gpus/cudnn/include/cudnn_version.h", "third_party/tensorrt/tensorrt_config.h",
          "external/local_config_tensorrt/tensorrt/include/tensorrt_config.h"}) {
      headers_ += disk.text(folder + "/include/" + header) + "\n";
    }
  }

  /// A value from build_info.py, whether it is an assignment, a dictionary or a list of pairs.
  std::string info(const std::string& key, const char* ends = "',)}\r\n") const {
    const std::string text = replace_all(info_, "\"", "'");
    std::string rest = after(text, "'" + key + "'");
    if (rest.empty()) rest = after("\n" + text, "\n" + key + " ");
    rest = trim(rest, " =:,'");
    return rest.substr(0, rest.find_first_of(ends));
  }

  /// The compute capabilities that it was compiled for, the lowest first.
  std::vector<Version> capabilities() const {
    std::vector<Version> all;
    const std::string listed = before(after(info_, "cuda_compute_capabilities"), "]");
    for (const std::string& word :
         split(listed + "," + macro("TF_CUDA_COMPUTE_CAPABILITIES") + "," + macro("TF_CUDA_CAPABILITIES"),
               ',')) {
      const size_t digit = word.find_first_of("0123456789");
      if (digit == std::string::npos) continue;
      const Version number(word.substr(digit));  // "sm_75", "75" or CudaVersion("7.5")
      all.push_back(number.size() > 1
                        ? number
                        : Version(std::to_string(number[0] / 10) + "." + std::to_string(number[0] % 10)));
    }
    std::ranges::sort(all);
    return all;
  }

  std::string macro(const std::string& name) const {
    return trim(before(after(headers_, "#define " + name + " "), "\n"), " \r\"");
  }

 private:
  std::string info_;
  std::string headers_;
};

std::string first_given(const Strings& values) {
  const std::string* found = first_where(values, [](const std::string& each) { return !each.empty(); });
  return found != nullptr ? *found : "";
}

/// Builds for Windows spell 11.2 as "64_112".
std::string dotted(const std::string& version) {
  return version.starts_with("64_") ? suffix_of("cudart" + version + ".dll") : version;
}

bool calls_dlopen(os::Disk& disk, const std::string& path) {
  const auto elf = ElfFile::open(disk, path);
  return elf && (elf->defines("_ZN3tsl8internal18LoadDynamicLibraryEPKcPPv") ||
                 elf->defines("_ZN10tensorflow8internal18LoadDynamicLibraryEPKcPPv") ||
                 elf->defines("_ZN10tensorflow8internal11LoadLibraryEPKcPPv"));
}

/// What Python loads on importing TensorFlow, in order.
Strings native_modules(os::Disk& disk, const BuildFiles& build, const std::string& folder) {
  const bool windows = paths::is_windows(folder);
  Strings modules;
  for (const std::string name :
       {"platform/_pywrap_cpu_feature_guard", "_pywrap_tensorflow_internal", "_pywrap_tensorflow"}) {
    const std::string path = paths::join(folder, "python/" + name + (windows ? ".pyd" : ".so"));
    // On Windows the guard links the main module, and is not imported before it.
    if (disk.is_file(path) && !(windows && contains(name, "guard"))) modules.push_back(path);
  }
  // It refuses to start without these, whether or not it links them.
  for (const std::string& name : split(windows ? build.info("msvcp_dll_names", "'") : "", ','))
    modules.push_back(name);
  return modules;
}

/// Replays the import, and gives the file that opens the libraries which are not linked.
std::string import_native_modules(os::Disk& disk, Replay& replay, const BuildFiles& build,
                                  Framework& framework) {
  Strings own_files;
  for (const std::string& module : native_modules(disk, build, framework.folder)) {
    for (const Resolution& link : replay.import(module, Need::Import)) {
      const bool own = paths::is_within(link.path, framework.folder) && component_of(link.name).empty();
      if (own && !contains(link.path, "_cpu_feature_guard")) own_files.push_back(link.path);
    }
  }
  if (const auto* caller =
          first_where(own_files, [&](const auto& file) { return calls_dlopen(disk, file); })) {
    return *caller;
  }
  const auto* likeliest =
      first_where(own_files, [](const auto& file) { return contains(file, "_framework.so"); });
  return likeliest != nullptr ? *likeliest : first_given(own_files);
}

void read_versions(const BuildFiles& build, const Version& release, Framework& framework) {
  const auto linked = [&](const char* component) {
    const Library* library = framework.library(component);
    return library != nullptr ? suffix_of(library->name) : "";
  };
  const TestedBuild tested = tested_build("tensorflow", release);
  framework.cuda_version =
      dotted(first_given({build.macro("TF_CUDA_VERSION"), build.info("cuda_version"),
                          build.info("cuda_version_number"), linked("cudart"), tested.cuda}));
  if (!framework.cuda_version.empty()) framework.cuda_version = Version(framework.cuda_version).text(2);
  framework.cudnn_version =
      dotted(first_given({build.macro("TF_CUDNN_VERSION"), build.info("cudnn_version"),
                          build.info("cudnn_version_number"), linked("cudnn"), tested.cudnn}));
  if (const auto capabilities = build.capabilities(); !capabilities.empty()) {
    framework.architectures = {capabilities.front().text(2), capabilities.back().text(2)};
  }
  framework.exact_cudnn = release < Version("1.8");
  if (const std::string minor = build.macro("CUDNN_MINOR"); !minor.empty()) {
    framework.cudnn_version = build.macro("CUDNN_MAJOR") + "." + minor;
  } else if (Version(tested.cudnn)[0] == Version(framework.cudnn_version)[0] &&
             tested.cuda == framework.cuda_version) {
    framework.cudnn_version = tested.cudnn;
    framework.cudnn_from_table = true;
  }
}

std::string library_name(const BuildFiles& build, const Framework& framework, const std::string& component) {
  const std::string usual = component == "cudnn" ? Version(framework.cudnn_version).text(1)
                                                 : library_suffix(component, Version(framework.cuda_version));
  const std::string built = dotted(build.macro("TF_" + upper(before(component, "Lt")) + "_VERSION"));
  return library_file(paths::platform_of(framework.folder), component, first_given({built, usual}));
}

void request_libraries(Replay& replay, const std::string& caller, const BuildFiles& build,
                       const Version& release, const Framework& framework) {
  const auto request = [&](Need need, const Strings& names) { replay.request(caller, need, names); };
  const Platform platform = paths::platform_of(framework.folder);
  request(Need::Driver, {driver_file(platform)});
  for (const std::string& component :
       split("cudart cublas cublasLt cufft curand cusolver cusparse cudnn", ' ')) {
    const bool unused = (component == "cublasLt" && release < Version("2.4")) ||
                        (component == "curand" && release >= Version("2.14")) ||
                        (component.starts_with("cus") && release < Version("1.14"));
    if (!unused) request(Need::Gpu, {library_name(build, framework, component)});
  }
  Strings cupti = {library_name(build, framework, "cupti")};
  if (release >= Version("2.3")) cupti.push_back(library_file(platform, "cupti", ""));
  request(Need::Profiling, cupti);
  // The wheels do not record their TensorRT.
  const std::string tensorrt =
      first_given({build.macro("TF_TENSORRT_VERSION"), tested_build("tensorflow", release).tensorrt});
  if (!tensorrt.empty() && platform == Platform::Linux && build.info("is_tensorrt_build") != "False") {
    request(Need::Optional, {"libnvinfer.so." + tensorrt});
    request(Need::Optional, {"libnvinfer_plugin.so." + tensorrt});
  }
}

/// Keras has XLA compile its optimizers from 2.11 on. Other builds than the official ones look elsewhere.
Compiler tensorflow_compiler(const Inspection& inspection, const BuildFiles& build,
                             const Framework& framework) {
  const Version release(framework.version);
  const Package* package = inspection.snapshot.package(framework.package);
  if (release < Version("2.11") || tested_build("tensorflow", release).cuda != framework.cuda_version ||
      package == nullptr || package->is_conda())
    return {};
  Strings roots = {build.macro("TF_CUDA_TOOLKIT_PATH"), "/usr/local/cuda"};
  if (release >= Version("2.14"))
    roots.push_back(paths::join(paths::parent(framework.folder), "nvidia/cuda_nvcc"));
  if (release >= Version("2.17")) {
    append(roots, {"/opt/cuda", framework.folder + "/cuda", inspection.snapshot.environment.prefix,
                   value_of(inspection.snapshot.variables.values, "CUDA_HOME")});
  }
  return find_compiler(inspection, roots);
}

void inspect_tensorflow(Inspection& inspection, Framework& framework) {
  os::Disk& disk = inspection.disk;
  const Snapshot& snapshot = inspection.snapshot;
  framework.mixed = std::ranges::any_of(framework.owners, [&](const std::string& owner) {
    return snapshot.package(owner)->version != framework.version;
  });
  // On Windows, `tensorflow` may be an empty package that brings in `tensorflow-intel`.
  if (const Package* shell = snapshot.package("tensorflow");
      shell != nullptr && framework.package == "tensorflow-intel" && framework.version == shell->version)
    framework.package = shell->name;
  // In 2.14 and 2.15.0 the extra pins a TensorRT that the usual index does not have for every Python.
  const Package* owner = snapshot.package(framework.package);
  const std::string metadata = owner != nullptr ? metadata_of(inspection.details, *owner) : "";
  if (contains(metadata, "Provides-Extra: and-cuda") && !contains(metadata, "Requires-Dist: tensorrt"))
    framework.cuda_extra = "and-cuda";
  // 1.15 to 2.1 keep the real package in tensorflow_core. One of unknown version counts as recent.
  const Version release(framework.version.empty() ? "9999" : framework.version);
  if (!disk.is_file(framework.folder + "/python/__init__.py") &&
      disk.is_folder(framework.folder + "_core/python"))
    framework.folder += "_core";

  Replay replay(inspection, inspection.start(framework.module), framework);
  const BuildFiles build(inspection.details, framework.folder);
  const std::string caller = import_native_modules(disk, replay, build, framework);
  const std::string declared = build.info("is_cuda_build");
  const bool has_runtime = framework.library("cudart") != nullptr || !build.macro("TF_CUDA_VERSION").empty();
  // DirectML and Intel's GPUs come as plugins to a build for the CPU.
  if (!disk.glob(paths::parent(framework.folder) + "/tensorflow-plugins", "*.*").empty())
    framework.backend = Backend::Other;
  if (build.info("is_rocm_build") == "True") framework.backend = Backend::Rocm;
  if (declared.empty() ? has_runtime : declared == "True") framework.backend = Backend::Cuda;
  // Releases before 1.4 declare nothing, and link what they need.
  if (framework.backend == Backend::Cpu && declared.empty() && release >= Version("1.4"))
    framework.doubt = msg("framework.unknown-backend");
  if (!framework.cuda_build()) return;

  read_versions(build, release, framework);
  if (framework.cuda_version.empty() || framework.cudnn_version.empty()) {
    framework.doubt = msg("framework.unknown-build");
  }
  if (!framework.doubt.empty()) return;
  request_libraries(replay, caller, build, release, framework);
  replay.finish(caller);
  framework.compiler = tensorflow_compiler(inspection, build, framework);
}

}  // namespace

FrameworkProfile tensorflow_profile() {
  return {.module = "tensorflow",
          .title = "TensorFlow",
          .guide = "https://www.tensorflow.org/install/source",
          .inspect = inspect_tensorflow,
          .list_gpus =
              "import os; os.environ.update(TF_CPP_MAX_VLOG_LEVEL='1'); from tensorflow.python.client import "
              "device_lib; device_lib.list_local_devices()",
          .cpu_packages = {"*-cpu", "*-intel"},
          .implied_package = "tensorflow-intel",
          .library_patterns = {"tensorflow_framework*", "_pywrap_tensorflow*"},
          .mixing_breaks_import = true,
          .logs_cudnn_numbers = true,
          .survives_without_cupti_from = "1.14"};
}

}  // namespace gpuvigil
