#pragma once

#include "inventory/environment.hpp"

/// What environment.hpp does for a path of Windows.
namespace gpuvigil {

std::optional<Environment> identify_windows_environment(os::Disk& disk, const std::string& path);

/// All but `import_path`, which is given only where a ._pth file dictates it.
Layout windows_layout_of(os::Disk& disk, const Environment& environment, const StringMap& variables);

/// The folders that activation puts at the front of PATH.
Strings activation_folders(const std::string& prefix, EnvironmentKind kind);

/// Whether the path lies in a Python from the Microsoft Store, or in the folder of its aliases.
bool is_store_python(const std::string& path);

}  // namespace gpuvigil
