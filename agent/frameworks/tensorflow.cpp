// Which NVIDIA libraries an installed TensorFlow asks for, and from where.
//
// Up to 1.13 it links them. Later releases call dlopen, with names fixed at build time and recorded
// in cuda_config.h. Whose run path counts is the subtle part: several of its binaries may hold the
// function that calls dlopen, and the first of them to be loaded serves all the others. That is
// _pywrap_tensorflow_internal.so in 2.4 to 2.10 and libtensorflow_framework.so before and after,
// which is why 2.16.1 misses wheels that libtensorflow_cc.so's run path does name.
#include "frameworks/framework.hpp"
#include "frameworks/tables.hpp"
#include "inventory/packages.hpp"
#include "model/messages.hpp"
#include "model/paths.hpp"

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
  std::string info(const std::string& key) const {
    const std::string text = replace_all(info_, "\"", "'");
    std::string rest = after(text, "'" + key + "'");
    if (rest.empty()) rest = after("\n" + text, "\n" + key + " ");
    rest = trim(rest, " =:,'");
    return rest.substr(0, rest.find_first_of("',)}\r\n"));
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

bool calls_dlopen(os::Disk& disk, const std::string& path) {
  const auto elf = ElfFile::open(disk, path);
  return elf && (elf->defines("_ZN3tsl8internal18LoadDynamicLibraryEPKcPPv") ||
                 elf->defines("_ZN10tensorflow8internal18LoadDynamicLibraryEPKcPPv") ||
                 elf->defines("_ZN10tensorflow8internal11LoadLibraryEPKcPPv"));
}

/// Replays the import. Notes the NVIDIA libraries that are linked, and gives the file that opens the rest.
std::string import_native_modules(os::Disk& disk, GlibcLoader& loader, Framework& framework) {
  const std::string guard = framework.folder + "/python/platform/_pywrap_cpu_feature_guard.so";
  Strings own_files;
  for (const std::string& module : {guard, framework.folder + "/python/_pywrap_tensorflow_internal.so",
                                    framework.folder + "/python/_pywrap_tensorflow.so"}) {
    if (!disk.is_file(module)) continue;
    for (Resolution& link : loader.import(module)) {
      const std::string component = component_of(link.name);
      if (!component.empty() && framework.library(component) == nullptr) {
        framework.libraries.push_back({component, Need::Import, link.name, {std::move(link)}});
      } else if (paths::is_within(link.path, framework.folder)) {
        if (link.path != guard) own_files.push_back(link.path);
        if (link.fault && link.fault->kind == FaultKind::Invalid && link.fault->path == link.path) {
          framework.doubt = say("framework.damaged", {link.path, link.fault->detail});
        }
      }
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
  framework.cuda_version = first_given({build.macro("TF_CUDA_VERSION"), build.info("cuda_version"),
                                        build.info("cuda_version_number"), linked("cudart"), tested.cuda});
  if (!framework.cuda_version.empty()) framework.cuda_version = Version(framework.cuda_version).text(2);
  framework.cudnn_version = first_given({build.macro("TF_CUDNN_VERSION"), build.info("cudnn_version"),
                                         build.info("cudnn_version_number"), linked("cudnn"), tested.cudnn});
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
  std::string upper = before(component, "Lt");
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::string usual = component == "cudnn" ? Version(framework.cudnn_version).text(1)
                                                 : library_suffix(component, Version(framework.cuda_version));
  return "lib" + component + ".so." + first_given({build.macro("TF_" + upper + "_VERSION"), usual});
}

void request_libraries(os::Disk& disk, GlibcLoader& loader, const std::string& caller,
                       const BuildFiles& build, const Version& release, Framework& framework) {
  const auto request = [&](Need need, const Strings& names) {
    if (framework.library(component_of(names.front())) != nullptr) return;
    framework.libraries.push_back(request_library(loader, caller, need, names));
  };
  request(Need::Driver, {"libcuda.so.1"});
  for (const std::string& component :
       split("cudart cublas cublasLt cufft curand cusolver cusparse cudnn", ' ')) {
    const bool unused = (component == "cublasLt" && release < Version("2.4")) ||
                        (component == "curand" && release >= Version("2.14")) ||
                        (component.starts_with("cus") && release < Version("1.14"));
    if (!unused) request(Need::Gpu, {library_name(build, framework, component)});
  }
  if (const Resolution cudnn = framework.library("cudnn")->result(); cudnn.loads()) {
    append(framework.libraries, request_cudnn_parts(disk, loader, cudnn));
  }

  Strings cupti = {library_name(build, framework, "cupti")};
  if (release >= Version("2.3")) cupti.emplace_back("libcupti.so");
  request(Need::Profiling, cupti);
  if (const std::string tensorrt = build.macro("TF_TENSORRT_VERSION"); !tensorrt.empty()) {
    request(Need::Optional, {"libnvinfer.so." + tensorrt});
    request(Need::Optional, {"libnvinfer_plugin.so." + tensorrt});
  }
}

}  // namespace

std::optional<Framework> inspect_tensorflow(const Inspection& inspection) {
  os::Disk& disk = inspection.disk;
  const std::string* site = first_where(inspection.snapshot.site_folders, [&](const std::string& folder) {
    return disk.is_file(folder + "/tensorflow/__init__.py");
  });
  if (site == nullptr) return std::nullopt;

  Framework framework{.module = "tensorflow", .title = "TensorFlow", .package = "tensorflow"};
  const Package* owner = inspection.owner_of(*site, "tensorflow/__init__.py");
  if (owner == nullptr) owner = inspection.snapshot.package("tensorflow");
  if (owner != nullptr) {
    framework.package = owner->name;
    framework.version = owner->version;
    if (contains(metadata_of(inspection.details, *owner), "Provides-Extra: and-cuda"))
      framework.cuda_extra = "and-cuda";
  }
  // 1.15 to 2.1 keep the real package in tensorflow_core. One of unknown version counts as recent.
  const Version release(framework.version.empty() ? "9999" : framework.version);
  const bool split_package = !disk.is_file(*site + "/tensorflow/python/__init__.py") &&
                             disk.is_folder(*site + "/tensorflow_core/python");
  framework.folder = *site + (split_package ? "/tensorflow_core" : "/tensorflow");

  GlibcLoader loader = inspection.start_python();
  const std::string caller = import_native_modules(disk, loader, framework);
  const BuildFiles build(inspection.details, framework.folder);
  const std::string declared = build.info("is_cuda_build");
  framework.cuda_build =
      declared.empty() ? framework.library("cudart") != nullptr || !build.macro("TF_CUDA_VERSION").empty()
                       : declared == "True";
  if (!framework.cuda_build) return framework;

  read_versions(build, release, framework);
  if (framework.cuda_version.empty() || framework.cudnn_version.empty()) {
    framework.doubt = say("framework.unknown-build");
  }
  if (!framework.doubt.empty()) return framework;
  request_libraries(disk, loader, caller, build, release, framework);
  add_dependencies(loader, framework);
  framework.search_folders = loader.folders_searched_by(caller);
  if (has(framework.search_folders, framework.folder)) framework.link_folder = framework.folder;
  return framework;
}

}  // namespace gpuvigil
