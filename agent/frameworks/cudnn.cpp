// From version 8, libcudnn is a thin front that opens its parts at first use. It loads and gives its
// version with any of them missing; the process then ends in the middle of a convolution.
#include "binary/library_file.hpp"
#include "frameworks/framework.hpp"
#include "model/paths.hpp"
#include "model/version.hpp"

namespace gpuvigil {
namespace {

/// In dependency order. For a later version, which of its parts are essential is not known.
Strings essential_parts(int major) {
  if (major == 8) return split("ops_infer ops_train cnn_infer cnn_train adv_infer adv_train", ' ');
  if (major == 9)
    return split("graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled", ' ');
  return {};
}

}  // namespace

std::vector<Library> request_cudnn_parts(os::Disk& disk, Loader& loader, const Resolution& cudnn) {
  const Platform platform = paths::platform_of(cudnn.path);
  const Version version(suffix_of(cudnn.soname.empty() ? cudnn.name : cudnn.soname));
  const auto file_of = [&](const std::string& part, const std::string& suffix) {
    return library_file(platform, "cudnn_" + part, suffix);
  };
  const Strings beside = disk.glob(paths::parent(cudnn.path), file_of("*", version.text(1)));
  const auto front = open_binary(disk, cudnn.path);
  if (version[0] < 8 ||
      (beside.empty() && (!front || front->constants_with(before(file_of("*", ""), "*")).empty())))
    return {};

  const Strings essential = essential_parts(version[0]);
  Strings parts = essential;
  for (const std::string& path : beside) add_once(parts, after(component_of(paths::name(path)), "_"));

  const Version exact(suffix_of(paths::name(cudnn.real_path)));
  std::vector<Library> libraries;
  for (const std::string& part : parts) {
    const std::string name = file_of(part, version.text(1));
    Strings names = {name};
    if (version[0] >= 9 &&
        platform == Platform::Linux) {  // It tries the longest version first, and at last none.
      if (exact.size() >= 3) names = {file_of(part, exact.text(3)), file_of(part, exact.text(2)), name};
      names.push_back(file_of(part, ""));
    }
    libraries.push_back(
        request_library(loader, cudnn.path, has(essential, part) ? Need::Operation : Need::Optional, names));
    libraries.back().name = name;
  }
  return libraries;
}

}  // namespace gpuvigil
