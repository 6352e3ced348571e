#pragma once

#include "installers/adapter.hpp"

/// The actions on packages that fixes are made of.
namespace gpuvigil {

/// Keeps the variant of a framework that is installed, which the usual index would replace with its own.
Actions install(const Snapshot& snapshot, const Installer& installer, const std::vector<Requirement>& wanted,
                Install how = Install::Plain);

inline Actions uninstall(const Installer& installer, const Strings& names) {
  return {RemovePackages{installer, names}};
}

/// Installs the version that is recorded now over its files.
Actions reinstall(const Snapshot& snapshot, const Package& package);

/// Installs one variant of a framework, such as "cu126", with its companions to match.
Actions install_variant(const Snapshot& snapshot, const std::string& module, const std::string& range,
                        const std::string& build);

}  // namespace gpuvigil
