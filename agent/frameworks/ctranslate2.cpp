// CTranslate2 opens cuBLAS by a name that is fixed in its library, at the first operation on the GPU.
//
// Up to 4.6.2 it also bundles cuDNN's front library without the parts. Only speech models use those.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "frameworks/replay.hpp"

namespace gpuvigil {
namespace {

void use_ctranslate2(const Inspection& inspection, Replay& replay, Framework& framework) {
  const Snapshot& snapshot = inspection.snapshot;
  replay.loader().add_dll_folder(framework.folder);
  std::vector<Resolution> links;
  for (const std::string& dll : inspection.disk.glob(framework.folder, "*.dll"))
    append(links, replay.import(dll, Need::Import));
  append(links, replay.import(inspection.native_module(framework.folder, "_ext"), Need::Import));
  // Older releases import PyTorch, if it is there, for their converters.
  if (contains(inspection.details.text(framework.folder + "/__init__.py"),
               "\nfrom ctranslate2 import converters"))
    import_torch(inspection, replay.loader());

  const Resolution* core = first_where(links, [](const Resolution& each) {
    return matches("libctranslate2*", paths::name(each.path)) ||
           lower(paths::name(each.path)) == "ctranslate2.dll";
  });
  const auto file = core != nullptr ? open_binary(inspection.details, core->path) : nullptr;
  for (const std::string& name :
       file ? file->constants_with(snapshot.on_windows() ? "cublas64_" : "libcublas.so") : Strings()) {
    if (component_of(name) != "cublas" || contains(name, " ")) continue;
    if (snapshot.on_windows())
      replay.preload(paths::join(value_of(snapshot.variables.values, "CUDA_PATH"), "bin/" + name));
    replay.request(core->path, Need::Operation, {name});
  }
  const Library* cublas = framework.library("cublas");
  if (std::ranges::any_of(links, [](const Resolution& each) { return contains(each.name, "amdhip"); }))
    framework.backend = Backend::Rocm;
  if (cublas != nullptr && core != nullptr) framework.backend = Backend::Cuda;
  if (framework.backend == Backend::Cpu && (!file || file->constants_with("not compiled with CUDA").empty()))
    framework.doubt = msg("framework.unknown-backend");
  if (!framework.cuda_build()) return;
  framework.cuda_version = suffix_of(cublas->name) == "11" ? "11.8" : suffix_of(cublas->name);
  const bool transcribes = std::ranges::any_of(
      snapshot.packages, [](const Package& each) { return contains(each.name, "whisper"); });
  replay.finish(core->path, transcribes ? Need::Operation : Need::Optional);
}

void inspect_ctranslate2(Inspection& inspection, Framework& framework) {
  framework = replay_with_preludes(inspection, framework, {}, [&](Replay& replay, Framework& outcome) {
    use_ctranslate2(inspection, replay, outcome);
  });
}

}  // namespace

FrameworkProfile ctranslate2_profile() {
  return {.module = "ctranslate2",
          .title = "CTranslate2",
          .guide = "https://opennmt.net/CTranslate2/installation.html",
          .inspect = inspect_ctranslate2,
          .list_gpus = "import ctranslate2; ctranslate2.get_supported_compute_types('cuda')"};
}

}  // namespace gpuvigil
