#include "frameworks/replay.hpp"

#include "base/paths.hpp"
#include "frameworks/tables.hpp"

namespace gpuvigil {
namespace {

bool is_nvidias(const std::string& file) { return !component_of(paths::name(file)).empty(); }

bool is_about_symbols(const LinkFault& fault) {
  return fault.kind == FaultKind::Function || fault.kind == FaultKind::SymbolVersion;
}

std::ptrdiff_t count_lacking(const Framework& framework) {
  return std::ranges::count_if(framework.libraries, [](const Library& each) {
    return each.need <= Need::Operation && each.component != "cuda" && each.result().path.empty();
  });
}

}  // namespace

Replay::Replay(const Inspection& inspection, Loader& loader, Framework& framework)
    : inspection_(inspection), loader_(loader), framework_(framework) {
  if (!inspection.snapshot.on_windows()) return;
  // delvewheel bundles a wheel's DLLs in a folder beside it, and has `__init__.py` add that to the search.
  const std::string start = inspection.details.text(framework.folder + "/__init__.py");
  for (const std::string& quoted :
       split(before(after(start, "# start delvewheel"), "# end delvewheel"), '\'')) {
    if (quoted.ends_with(".libs"))
      loader.add_dll_folder(paths::join(paths::parent(framework.folder), quoted));
  }
}

void Replay::note(Resolution link, Need need) {
  link.name = library_name_in(link.name);
  const std::string component = component_of(link.name);
  if (framework_.library(component) != nullptr) return;
  if (component == "cuda" && need != Need::Import) need = Need::Driver;
  framework_.libraries.push_back({component, need, link.name, {std::move(link)}});
}

/// A library that lacks a symbol loads by itself, and is still the one to replace.
void Replay::blame(const LinkFault& fault, Need need) {
  const std::string component = component_of(fault.name);
  if (component.empty() || component == "cuda") return;
  note({.name = fault.name, .path = fault.path, .real_path = fault.path, .requester = fault.needed_by}, need);
  Library* culprit =
      first_where(framework_.libraries, [&](const Library& each) { return each.component == component; });
  // Another generation of the same component may be the one that is missing.
  if (fault.kind == FaultKind::Missing || culprit->attempts.back().path != fault.path) return;
  if (!culprit->attempts.back().fault) culprit->attempts.back().fault = fault;
  culprit->need = std::min(culprit->need, need);
}

std::vector<Resolution> Replay::import(const std::string& path, Need need, Importer importer) {
  if (path.empty()) return {};
  std::vector<Resolution> links = loader_.import(path, importer);
  for (const Resolution& link : links) {
    if (is_nvidias(link.name)) note(link, need);
  }
  for (const auto& [name, file] : links.front().load_order) {
    if (is_nvidias(name)) request(path, need, {library_name_in(name)});
  }
  for (const Resolution& link : links) {
    if (is_nvidias(link.name) || link.loads()) continue;
    const LinkFault fault = link.fault.value_or(LinkFault{FaultKind::Missing, link.name, "", link.requester});
    if (is_nvidias(fault.name) && is_about_symbols(fault)) blame(fault, need);
    if (is_nvidias(fault.name) || is_nvidias(fault.needed_by) || framework_.import_fault || need > Need::Gpu)
      continue;
    framework_.import_fault = fault;
    framework_.fault_need = need;
  }
  return links;
}

bool Replay::preload(const std::string& path) {
  const bool loads = !path.empty() && loader_.open(path).loads();
  if (loads) preloaded_.push_back(path);
  return loads;
}

void Replay::request(const std::string& caller, Need need, const Strings& names, const std::string& soname) {
  Library library{
      .component = component_of(names.front()), .need = need, .name = names.front(), .soname = soname};
  if (framework_.library(library.component) != nullptr) return;
  for (const std::string& name : names) {
    library.attempts.push_back(loader_.open(name, caller));
    if (library.attempts.back().loads()) break;
  }
  framework_.libraries.push_back(std::move(library));
}

void Replay::request_component(const std::string& caller, Need need, const std::string& component) {
  const std::string suffix = component == "cudnn"
                                 ? Version(framework_.cudnn_version).text(1)
                                 : library_suffix(component, Version(framework_.cuda_version));
  request(caller, need, {library_file(inspection_.snapshot.platform, component, suffix)});
}

void Replay::knows_wheels() {
  for (const std::string& component :
       split("cudart cublas cufft curand cusolver cusparse cudnn cupti nccl nvrtc nvJitLink", ' ')) {
    const NvidiaWheel wheel =
        nvidia_wheel(component, Version(framework_.cuda_version)[0], inspection_.snapshot.platform);
    add_once(framework_.search_folders, paths::join(paths::parent(framework_.folder), wheel.folder));
  }
}

void Replay::add_dependencies() {
  // cuBLASLt 11 does not link NVRTC, but opens it as it starts if it is there.
  if (const Library* lt = framework_.library("cublasLt");
      lt != nullptr && lt->name.ends_with(".11") && lt->result().loads()) {
    request(std::string(lt->result().path), Need::Optional, {"libnvrtc.so"});
  }
  for (const Library& library : std::vector<Library>(framework_.libraries)) {
    const Resolution& result = library.result();
    if (result.fault) blame(*result.fault, library.need);
    if (!result.loads()) continue;
    for (const auto& [name, path] : result.load_order) {
      if (is_nvidias(name)) request(result.path, library.need, {library_name_in(name)});
    }
    for (const std::string& name : result.delayed) {
      if (is_nvidias(name)) request(result.path, Need::Optional, {library_name_in(name)});
    }
  }
}

void Replay::finish(const std::string& caller, Need parts) {
  const Snapshot& snapshot = inspection_.snapshot;
  request(caller, Need::Driver, {driver_file(snapshot.platform)});
  if (const Library* cudnn = framework_.library("cudnn")) {
    if (cudnn->soname.empty() && Version(framework_.cudnn_version)[0] != Version(suffix_of(cudnn->name))[0])
      framework_.cudnn_version = Version(suffix_of(cudnn->name)).text(1);
    if (cudnn->result().loads())
      request_cudnn_parts(Resolution(cudnn->result()),
                          cudnn->need == Need::Optional ? Need::Optional : parts);
  }
  add_dependencies();
  for (const std::string& path : preloaded_) {
    if (is_nvidias(path)) request(caller, Need::Optional, {library_name_in(path)});
  }
  for (const std::string& folder : loader_.folders_searched_by(caller))
    add_once(framework_.search_folders, folder);
  const auto is_own = [&](const std::string& folder) {
    if (!snapshot.on_windows()) return folder == framework_.folder;
    return paths::is_within(folder, snapshot.environment.prefix) &&
           !contains(paths::folded(folder), "/nvidia/") && !snapshot.python.windows.packaged &&
           inspection_.disk.is_folder(folder);
  };
  if (const std::string* own = first_where(framework_.search_folders, is_own)) framework_.link_folder = *own;
}

Framework replay_with_preludes(Inspection& inspection, const Framework& framework,
                               std::vector<PreludeModel> preludes,
                               const std::function<void(Replay&, Framework&)>& body) {
  preludes.insert(preludes.begin(), {{}, [](Replay&) { return true; }});
  preludes.push_back(
      {{.first = "torch"}, [&](Replay& replay) { return import_torch(inspection, replay.loader()); }});
  std::optional<Framework> best;
  for (const PreludeModel& model : preludes) {
    if (best && count_lacking(*best) == 0) break;
    std::unique_ptr<Loader> process = start_python(inspection.disk, inspection.snapshot);
    Framework outcome = framework;
    outcome.prelude = model.prelude;
    Replay replay(inspection, *process, outcome);
    if (!model.replay(replay)) continue;
    body(replay, outcome);
    if (best && count_lacking(outcome) >= count_lacking(*best)) continue;
    best = std::move(outcome);
    inspection.processes[framework.module] = std::move(process);
  }
  return *best;
}

}  // namespace gpuvigil
