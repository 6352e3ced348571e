#pragma once

#include <string>
#include <vector>

#include "model/dependency.hpp"
#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// The packages that the interpreter sees, sorted by name: of several with one name, that in the
/// earliest folder, and within a folder the one installed last.
std::vector<Package> list_packages(os::Disk& disk, const Strings& import_path);

/// The folders that pip renamed in order to delete them, such as ~umpy, and then could not.
Strings find_leftovers(os::Disk& disk, const Snapshot& snapshot);

/// The folder that a package was installed into.
std::string site_of(const Package& package);

/// A line of RECORD. The hash and size are empty where it gives none.
struct RecordedFile {
  std::string path;
  std::string hash;
  std::string size;
};

/// The lines of its RECORD whose file names fit `pattern`; nothing if it has no RECORD.
std::optional<std::vector<RecordedFile>> recorded_files(os::Disk& disk, const Package& package,
                                                        const std::string& pattern);

/// What the names of a package's binaries fit.
inline Strings binary_patterns(Platform platform) {
  return platform == Platform::Windows ? Strings{"*.dll", "*.pyd"} : Strings{"*.so*"};
}

/// A package's libraries and extension modules, relative to its folder, without those for another Python.
Strings binaries_of(os::Disk& disk, const Snapshot& snapshot, const Package& package);

/// A package's files whose names fit `pattern`, relative to that folder.
Strings files_of(os::Disk& disk, const Package& package, const std::string& pattern);

/// All that a package declares, whatever the marker.
std::vector<Dependency> dependencies_of(os::Disk& disk, const Package& package);

/// The header of its metadata, with fields such as Provides-Extra.
std::string metadata_of(os::Disk& disk, const Package& package);

}  // namespace gpuvigil
