#pragma once

#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Lower case, with each run of dots, dashes and underscores as one dash.
std::string normalise_name(const std::string& name);

/// The packages that the interpreter sees, sorted by name: of several with one name, that in the
/// earliest folder, and within a folder the one installed last.
std::vector<Package> list_packages(os::Disk& disk, const Strings& import_path);

/// The folders that pip renamed in order to delete them, such as ~umpy, and then could not.
Strings find_leftovers(os::Disk& disk, const Snapshot& snapshot);

/// The folder that a package was installed into.
std::string site_of(const Package& package);

/// Those of its files whose names fit `pattern`, relative to that folder.
Strings files_of(os::Disk& disk, const Package& package, const std::string& pattern);

/// The header of its metadata, with fields such as Provides-Extra.
std::string metadata_of(os::Disk& disk, const Package& package);

}  // namespace gpuvigil
