// From version 8, libcudnn is a thin front that opens its parts at first use. It loads and gives its
// version with any of them missing; the process then ends in the middle of a convolution.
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

std::vector<Library> request_cudnn_parts(os::Disk& disk, GlibcLoader& loader, const Resolution& cudnn) {
  const Version version(suffix_of(cudnn.soname.empty() ? cudnn.name : cudnn.soname));
  const std::string suffix = ".so." + version.text(1);
  const Strings beside = disk.glob(paths::parent(cudnn.path), "libcudnn_*" + suffix);
  const auto front = ElfFile::open(disk, cudnn.path);
  if (version[0] < 8 || (beside.empty() && (!front || front->constants_with("libcudnn_").empty()))) return {};

  const Strings essential = essential_parts(version[0]);
  Strings parts = essential;
  for (const std::string& path : beside) add_once(parts, after(component_of(paths::name(path)), "_"));

  const Version exact(suffix_of(paths::name(cudnn.real_path)));
  std::vector<Library> libraries;
  for (const std::string& part : parts) {
    const std::string stem = "libcudnn_" + part;
    Strings names = {stem + suffix};
    if (version[0] >= 9) {  // It tries the longest version first, and at last none.
      if (exact.size() >= 3)
        names = {stem + ".so." + exact.text(3), stem + ".so." + exact.text(2), stem + suffix};
      names.push_back(stem + ".so");
    }
    libraries.push_back(
        request_library(loader, cudnn.path, has(essential, part) ? Need::Operation : Need::Optional, names));
    libraries.back().name = stem + suffix;
  }
  return libraries;
}

}  // namespace gpuvigil
