#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// What the packages of an environment offer to be imported.
struct InstalledModules {
  ModuleOwners owners;
  std::vector<Target> targets;  ///< Their public top-level modules, and those that their own commands start.
  Strings editable;             ///< The top-level modules that are links to someone's working folder.
  Strings plugins;              ///< The packages that register entry points with others.
  Strings startup_hooks;        ///< The packages that install a .pth file, which every Python there runs.
};

InstalledModules read_modules(os::Disk& disk, const Snapshot& snapshot);
/// Whether the target fails only for want of a package that its own offers as an extra, as `httpx` does
/// without `httpx[cli]`. What is not installed is known only by name, so "yaml" is taken to be in "pyyaml".
bool awaits_extra(os::Disk& disk, const Snapshot& snapshot, const Target& target);

/// Whether a top-level name is one that packages install by mistake, such as `tests`.
bool is_stray_module(const std::string& name);

}  // namespace gpuvigil
