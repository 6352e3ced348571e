#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "frameworks/extensions.hpp"
#include "inventory/packages.hpp"

namespace gpuvigil {
namespace {

/// Code from Visual Studio 17.10 on crashes in the first mutex that it locks with an older msvcp140.dll.
bool is_too_old_for(os::Disk& disk, const std::string& version, const Framework& framework) {
  const Version boundary("14.40");
  if (Version(version)[0] != 14 || Version(version) >= boundary) return false;
  Strings files;
  for (const char* inner : {"", "lib", "capi", "python"}) {
    for (const std::string& pattern : binary_patterns(Platform::Windows))
      append(files, disk.glob(paths::join(framework.folder, inner), pattern));
  }
  return std::ranges::any_of(files, [&](const std::string& path) {
    const auto file = PeFile::open(disk, path);
    const auto is_runtime = [](const std::string& name) { return lower(name) == "msvcp140.dll"; };
    return file && Version(file->linker_version()) >= boundary &&
           std::ranges::any_of(libraries_needed_by(disk, path), is_runtime);
  });
}

/// The missing function, if loading `first` and then `second` by their paths runs into one.
std::optional<LinkFault> clash_of(const Inspection& inspection, const Strings& first, const Strings& second) {
  const std::unique_ptr<Loader> loader = start_python(inspection.details, inspection.snapshot);
  for (const std::string& path : first) loader->import(path);
  for (const std::string& path : second) {
    std::optional<LinkFault> fault = loader->import(path).front().fault;
    if (fault && fault->kind == FaultKind::Function && paths::among(first, fault->path)) return fault;
  }
  return std::nullopt;
}

}  // namespace

std::vector<LibraryClash> find_library_clashes(const Inspection& inspection) {
  const Snapshot& snapshot = inspection.snapshot;
  std::vector<LibraryClash> found;
  for (const Package& package :
       snapshot.on_windows() && !snapshot.frameworks.empty() ? snapshot.packages : std::vector<Package>()) {
    const Strings dlls = files_of(inspection.details, package, "*.dll");
    for (const Framework& framework : snapshot.frameworks) {
      if (has(framework.owners, package.name)) continue;
      Strings theirs;
      Strings own;
      for (const std::string& file : dlls) {
        const std::string path = paths::tidy(paths::join(site_of(package), file));
        const std::string name = lower(paths::name(file));
        const auto runtime =
            name == "msvcp140.dll" ? describe_library(inspection.details, path) : std::nullopt;
        if (runtime && is_too_old_for(inspection.details, runtime->version, framework))
          found.push_back({framework.module, package.name, path, runtime->version});
        const Library* library = framework.library(component_of(name));
        if (library == nullptr || lower(library->name) != name || !library->result().loads() ||
            paths::same(library->result().path, path))
          continue;
        theirs.push_back(path);
        own.push_back(library->result().path);
      }
      if (theirs.empty()) continue;
      std::optional<LinkFault> fault = clash_of(inspection, own, theirs);
      if (!fault) fault = clash_of(inspection, theirs, own);
      if (fault)
        found.push_back({framework.module, package.name,
                         paths::among(theirs, fault->path) ? fault->path : fault->needed_by, "", fault});
    }
  }
  return found;
}

}  // namespace gpuvigil
