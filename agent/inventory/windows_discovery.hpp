#pragma once

#include "os/disk.hpp"

/// The places in which only Windows keeps Pythons.
namespace gpuvigil {

/// The prefixes of those that are registered under PEP 514, and of those from the Microsoft Store.
Strings registered_pythons(os::Disk& disk, const StringMap& variables);

/// Whether the folder has the name under which ComfyUI and its kind ship a Python.
bool is_portable_python(const std::string& folder);
/// Such folders near the roots of the drives. Nothing registers them.
Strings embedded_pythons(os::Disk& disk, const Strings& drives);

/// The user's WSL distributions, from the registry alone: looking at their files would start them.
Strings wsl_distributions(os::Disk& disk);

}  // namespace gpuvigil
