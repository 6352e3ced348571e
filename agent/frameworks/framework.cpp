#include "frameworks/framework.hpp"

#include "inventory/packages.hpp"
#include "model/paths.hpp"

namespace gpuvigil {

std::vector<const Package*> Inspection::owners_of(const std::string& site, const std::string& file) const {
  std::vector<const Package*> owners;
  for (const Package& package : snapshot.packages) {
    if (site_of(package) == site && has(files_of(details, package, paths::name(file)), file))
      owners.push_back(&package);
  }
  std::ranges::stable_sort(owners, std::greater(), &Package::installed_ms);
  return owners;
}

std::vector<Framework> inspect_frameworks(const Inspection& inspection) {
  std::vector<Framework> frameworks;
  for (const auto inspect : {inspect_tensorflow}) {
    if (auto framework = inspect(inspection)) frameworks.push_back(std::move(*framework));
  }
  return frameworks;
}

Library request_library(Loader& loader, const std::string& caller, Need need, const Strings& names) {
  Library library{.component = component_of(names.front()), .need = need, .name = names.front()};
  for (const std::string& name : names) {
    library.attempts.push_back(loader.open(name, caller));
    if (library.attempts.back().loads()) break;
  }
  return library;
}

void add_dependencies(Loader& loader, Framework& framework) {
  // cuBLASLt 11 does not link NVRTC, but opens it as it starts if it is there.
  if (const Library* lt = framework.library("cublasLt");
      lt != nullptr && lt->name.ends_with(".11") && lt->result().loads()) {
    framework.libraries.push_back(
        request_library(loader, lt->result().path, Need::Optional, {"libnvrtc.so"}));
  }
  for (const Library& library : std::vector<Library>(framework.libraries)) {
    if (!library.result().loads()) continue;
    for (const auto& [name, path] : library.result().load_order) {
      if (component_of(name).empty() || framework.library(component_of(name)) != nullptr) continue;
      framework.libraries.push_back(request_library(loader, library.result().path, library.need, {name}));
    }
    for (const std::string& name : library.result().delayed) {
      if (component_of(name).empty() || framework.library(component_of(name)) != nullptr) continue;
      framework.libraries.push_back(
          request_library(loader, library.result().path, Need::Optional, {library_name_in(name)}));
    }
  }
}

}  // namespace gpuvigil
