// From version 8, libcudnn is a thin front that opens its parts at first use. It loads and gives its
// version with any of them missing; the process then ends in the middle of a convolution.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "frameworks/replay.hpp"

namespace gpuvigil {
namespace {

/// In dependency order. For a later version, which of its parts are essential is not known.
Strings essential_parts(int major) {
  if (major == 8) return split("ops_infer ops_train cnn_infer cnn_train adv_infer adv_train", ' ');
  if (major == 9)
    return split("graph ops cnn adv heuristic engines_precompiled engines_runtime_compiled", ' ');
  return {};
}

/// The parts that a binary of cuDNN names. It takes each from wherever the loader finds it.
Strings parts_named_in(os::Disk& disk, const std::string& path) {
  Strings parts;
  const auto file = open_binary(disk, path);
  for (const std::string& name :
       file ? file->constants_with(paths::is_windows(path) ? "cudnn_" : "libcudnn_") : Strings()) {
    const std::string part = after(component_of(name), "_");
    if (!part.empty() && part.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos)
      add_once(parts, part);
  }
  return parts;
}

/// For a while cuDNN 8 needed zlib on Windows and did not bring it. It only asks at the first convolution.
void require_zlib(Loader& loader, Resolution& part) {
  const std::string zlib = "zlibwapi.dll";
  const bool delays_it =
      std::ranges::any_of(part.delayed, [&](const std::string& name) { return lower(name) == zlib; });
  if (delays_it && part.loads() && !loader.open(zlib, part.path).loads())
    part.fault = {FaultKind::Missing, zlib, "", part.path};
}

}  // namespace

void Replay::request_cudnn_parts(const Resolution& cudnn, Need need) {
  os::Disk& disk = inspection_.disk;
  const Platform platform = paths::platform_of(cudnn.path);
  const Version version(suffix_of(cudnn.soname.empty() ? cudnn.name : cudnn.soname));
  const auto file_of = [&](const std::string& part, const std::string& suffix) {
    return library_file(platform, "cudnn_" + part, suffix);
  };
  const Strings beside = disk.glob(paths::parent(cudnn.path), file_of("*", version.text(1)));
  if (version[0] < 8 || (beside.empty() && parts_named_in(disk, cudnn.path).empty())) return;

  const Strings essential = essential_parts(version[0]);
  Strings parts = essential;
  for (const std::string& path : beside) add_once(parts, after(component_of(paths::name(path)), "_"));
  const Version exact(suffix_of(paths::name(cudnn.real_path)));
  std::string graph;  // From 9 on, that part opens the engines.
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string part = parts[i];
    if (framework_.library("cudnn_" + part) != nullptr) continue;
    const std::string name = file_of(part, version.text(1));
    Strings names = {name};
    if (version[0] >= 9 &&
        platform == Platform::Linux) {  // It tries the longest version first, and at last none.
      if (exact.size() >= 3) names = {file_of(part, exact.text(3)), file_of(part, exact.text(2)), name};
      names.push_back(file_of(part, ""));
    }
    const bool is_engine = !graph.empty() && (part == "heuristic" || part.starts_with("engines"));
    request(is_engine ? graph : cudnn.path, has(essential, part) ? need : Need::Optional, names);
    Library& library = framework_.libraries.back();
    library.name = name;
    require_zlib(loader_, library.attempts.back());
    if (part != "graph" || !library.result().loads()) continue;
    graph = library.result().path;
    for (const std::string& each : parts_named_in(disk, graph)) add_once(parts, each);
  }
}

}  // namespace gpuvigil
