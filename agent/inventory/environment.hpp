#pragma once

#include <optional>
#include <string>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// The environment that a prefix or an interpreter belongs to, untrusted; nothing if it is neither.
/// A venv counts even when its interpreter is gone.
std::optional<Environment> identify_environment(os::Disk& disk, const std::string& path);

/// What tells it from any that was at its path before or comes after, and outlasts changes of its packages.
std::string identity_of(os::Disk& disk, const Environment& environment);

/// Where an environment's interpreter looks for packages, worked out without running it.
struct Layout {
  std::string python_version;
  Strings site_folders;  ///< Those that installers write to, in import order, existing or not.
  Strings import_path;   ///< The existing ones, with PYTHONPATH and the folders that .pth files add.
  std::string user_site;
  std::string standard_library;
  std::string header;  ///< Python.h, if it is there.
  bool externally_managed = false;
  bool isolated = false;  ///< It ignores PYTHONPATH.
  WindowsPython windows_python;
};

Layout layout_of(os::Disk& disk, const Environment& environment, const StringMap& variables,
                 const std::string& home);

/// "3.10.13" if the headers in that folder are those of `version`, "3.10"; else `version`.
std::string exact_python_version(os::Disk& disk, const std::string& include_folder,
                                 const std::string& version);

/// The files and folders that make up the environment, and that only its user may change.
Strings extent_of(const Snapshot& snapshot);

}  // namespace gpuvigil
