// JAX uses the GPU through a plugin, and runs on the CPU if any library fails its check at start.
//
// That check is made by the plugin's _versions module, which opens each library by name along its own run
// path. From 0.6.2 the plugin first loads NVIDIA's wheels by their paths, as its __init__.py lists them.
// Up to 0.4.29, a CUDA build could also be a single jaxlib.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/replay.hpp"
#include "frameworks/tables.hpp"
#include "inventory/packages.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

void preload_for_plugin(const Inspection& inspection, Replay& replay, const std::string& plugin) {
  for (const std::string& line : lines_of(inspection.details.text(plugin + "/__init__.py"))) {
    const Strings quoted = split(line.starts_with("_load(\"") ? line : "", '"');
    for (size_t i = 3; i < quoted.size(); i += 2) {
      for (const std::string& site : inspection.snapshot.python.site_folders) {
        if (replay.preload(paths::join(site, "nvidia/" + quoted[1] + "/lib/" + quoted[i]))) break;
      }
    }
  }
}

/// The folders of those names on the import path.
Strings find_folders(const Inspection& inspection, const std::string& parent, const std::string& pattern) {
  Strings found;
  for (const std::string& site : inspection.snapshot.python.site_folders)
    append(found, inspection.disk.glob(paths::join(site, parent), pattern + "/"));
  return found;
}

Strings compiler_roots(const Inspection& inspection, const Framework& jax) {
  const Snapshot& snapshot = inspection.snapshot;
  Strings roots = {value_of(snapshot.variables.values, "CUDA_ROOT")};
  const std::string wheel =
      paths::parent(nvidia_wheel("nvcc", Version(jax.cuda_version)[0], snapshot.platform).folder);
  append(roots, find_folders(inspection, "nvidia", paths::name(wheel)));
  roots.push_back(paths::join(paths::parent(jax.folder), wheel));
  append(roots, {"/usr/local/cuda", "/opt/cuda", snapshot.environment.prefix,
                 value_of(snapshot.variables.values, "CUDA_HOME")});
  // Releases differ in where else they look, so any toolkit that is in use gets the benefit of the doubt.
  const std::string runtime = paths::parent(jax.library("cudart")->result().path);
  if (!contains(runtime, "/site-packages/"))
    roots.push_back(contains(runtime, "/targets/") ? before(runtime, "/targets/") : paths::parent(runtime));
  return roots;
}

void inspect_jax(Inspection& inspection, Framework& jax) {
  jax.parts = {"jaxlib"};
  Replay replay(inspection, inspection.start(jax.module), jax);
  const Strings jaxlib = find_folders(inspection, "", "jaxlib");
  if (jaxlib.empty()) return;
  std::string caller = inspection.native_module(jaxlib.front(), "_jax");
  if (caller.empty()) caller = inspection.native_module(jaxlib.front(), "xla_extension");
  replay.import(caller, Need::Import);

  const Package* library = inspection.snapshot.package("jaxlib");
  const std::string tag = library != nullptr ? after(library->version, "+") : "";  // cuda11.cudnn86
  Strings plugins = find_folders(inspection, "jax_plugins", "xla_cuda*");
  std::erase_if(plugins, [&](const std::string& folder) {
    return !inspection.disk.is_file(folder + "/xla_cuda_plugin.so");
  });
  const std::string major =
      Version(after(plugins.empty() ? tag : paths::name(plugins.back()), "cuda")).text(1);
  for (const std::string& plugin : find_folders(inspection, "jax_plugins", "*")) {
    if (contains(paths::name(plugin), "cuda") || paths::name(plugin) == "__pycache__") continue;
    jax.backend = contains(paths::name(plugin), "rocm") ? Backend::Rocm : Backend::Other;
  }
  if (inspection.snapshot.package("libtpu") != nullptr) jax.backend = Backend::Other;
  if (major != "0") jax.backend = Backend::Cuda;
  if (!jax.cuda_build()) return;
  jax.cuda_version = major == "11" ? "11.8" : major;
  jax.cuda_extra = "cuda" + major;
  if (least_driver(Version(major), Platform::Linux)
          .empty()) {  // The names of the libraries come from the tables.
    jax.doubt = msg("framework.unknown-cuda", {major});
    return;
  }
  jax.cudnn_version = inspection.declared_cudnn("jax-cuda" + major + "-plugin");
  if (jax.cudnn_version.empty()) jax.cudnn_version = Version(jax.version) < Version("0.4.29") ? "8" : "9";

  std::string solver;
  if (!plugins.empty()) {
    append(jax.parts, {"jax-cuda" + major + "-plugin", "jax-cuda" + major + "-pjrt"});
    preload_for_plugin(inspection, replay, plugins.back());
    caller = plugins.back() + "/xla_cuda_plugin.so";
    replay.import(caller, Need::Gpu);
    for (const std::string& folder : find_folders(inspection, "", "jax_cuda" + major + "_plugin")) {
      if (std::string versions = inspection.native_module(folder, "_versions"); !versions.empty())
        caller = versions;
      solver = inspection.native_module(folder, "_solver");
    }
    replay.import(caller, Need::Gpu);
    replay.import(solver, Need::Operation);
  }
  for (const std::string& component : split("cudart cudnn cufft cublas cusparse", ' '))
    replay.request_component(caller, Need::Gpu, component);
  replay.request_component(caller, Version(jax.version) < Version("0.4.17") ? Need::Profiling : Need::Gpu,
                           "cupti");
  replay.request_component(solver.empty() ? caller : solver, Need::Operation, "cusolver");
  replay.finish(caller);
  // A release that no longer names NVIDIA's compiler may well bring its own.
  const Package* plugin = inspection.snapshot.package("jax-cuda" + major + "-plugin");
  if (plugin == nullptr || contains(metadata_of(inspection.details, *plugin), "nvidia-cuda-nvcc"))
    jax.compiler = find_compiler(inspection, compiler_roots(inspection, jax));
}

}  // namespace

FrameworkProfile jax_profile() {
  return {.module = "jax",
          .title = "JAX",
          .guide = "https://docs.jax.dev/en/latest/installation.html",
          .inspect = inspect_jax,
          .list_gpus = "import jax; jax.devices('cuda')",
          .core_package = "jaxlib",
          .parts_match_from = "0.5",  // 0.4.35 came with the jaxlib of 0.4.34.
          .gpu_package = "jax[cuda12]",
          .cuda_12_package = "jax[cuda12]",
          .has_gpu_on_windows = false};
}

}  // namespace gpuvigil
