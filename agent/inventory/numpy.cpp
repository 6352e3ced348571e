#include "inventory/numpy.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/library_file.hpp"
#include "binary/numpy_abi.hpp"
#include "inventory/packages.hpp"

namespace gpuvigil {
namespace {

void note_requirement(os::Disk& disk, const Package& package, NumpyUse& use) {
  for (const Dependency& each : dependencies_of(disk, package)) {
    if (each.name != "numpy" || contains(each.marker, "extra")) continue;
    use.required = true;
    if (each.marker.empty() && use.declared.empty()) use.declared = each.range;
  }
}

}  // namespace

std::string numpy_version(os::Disk& disk, const Snapshot& snapshot) {
  const Package* record = snapshot.package("numpy");
  for (const std::string& folder : snapshot.python.site_folders) {
    if (!disk.is_file(folder + "/numpy/__init__.py")) continue;
    for (const std::string& version :
         {field_of(disk.text(folder + "/numpy/version.py"), "version", '='),
          trim(field_of(disk.text(folder + "/numpy/_version.py"), "\"version\"", ':'))}) {
      if (!Version(version).empty()) return version;
    }
    return record != nullptr ? record->version : "unknown";
  }
  return record != nullptr ? record->version : "";  // An editable install has no folder here.
}

std::vector<NumpyUse> numpy_uses(os::Disk& disk, const Snapshot& snapshot) {
  std::vector<NumpyUse> uses;
  for (const Package& package : snapshot.packages) {
    if (package.name == "numpy") continue;
    NumpyUse use{.package = package.name};
    for (const std::string& file : binaries_of(disk, snapshot, package)) {
      const auto binary = open_binary(disk, paths::join(site_of(package), file));
      const NumpyAbi abi = binary ? numpy_abi_of(*binary) : NumpyAbi{};
      if (abi.needs_numpy1) use.numpy1_files.push_back(file);
      if (abi.old_pybind11) use.pybind11_files.push_back(file);
      // The lowest counts: h5py, for one, has a single module for NumPy 2 that it loads only there.
      if (!abi.floor.empty() && (use.floor.empty() || Version(abi.floor) < Version(use.floor))) {
        use.floor = abi.floor;
        use.floor_file = file;
      }
    }
    if (use.numpy1_files.empty() && use.pybind11_files.empty() && use.floor.empty()) continue;
    note_requirement(disk, package, use);
    uses.push_back(use);
  }
  return uses;
}

}  // namespace gpuvigil
