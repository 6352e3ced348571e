#include "frameworks/framework.hpp"

#include "inventory/packages.hpp"
#include "model/paths.hpp"

namespace gpuvigil {

GlibcLoader Inspection::start_python() const {
  return {disk, os::loader_defaults(), snapshot.variables.values, snapshot.environment.python};
}

const Package* Inspection::owner_of(const std::string& site, const std::string& file) const {
  // Of packages that share files, the one installed last has overwritten the others.
  const Package* owner = nullptr;
  for (const Package& package : snapshot.packages) {
    if (site_of(package) != site || (owner != nullptr && package.installed_ms <= owner->installed_ms))
      continue;
    if (has(files_of(details, package, paths::name(file)), file)) owner = &package;
  }
  return owner;
}

std::vector<Framework> inspect_frameworks(const Inspection& inspection) {
  std::vector<Framework> frameworks;
  for (const auto inspect : {inspect_tensorflow}) {
    if (auto framework = inspect(inspection)) frameworks.push_back(std::move(*framework));
  }
  return frameworks;
}

Library request_library(GlibcLoader& loader, const std::string& caller, Need need, const Strings& names) {
  Library library{.component = component_of(names.front()), .need = need, .name = names.front()};
  for (const std::string& name : names) {
    library.attempts.push_back(loader.open(name, caller));
    if (library.attempts.back().loads()) break;
  }
  return library;
}

}  // namespace gpuvigil
