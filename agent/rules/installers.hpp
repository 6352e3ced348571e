#pragma once

#include <string>
#include <vector>

#include "model/command.hpp"
#include "model/snapshot.hpp"

/// Commands that change an environment with the tool that owns it.
namespace gpuvigil {

enum class Installer { Pip, Uv, Conda };

/// The tool that installed the package or, if it is not installed, the best one at hand.
Installer installer_of(const Snapshot& snapshot, const std::string& package);
/// pip or uv, also where conda installed the package.
Installer wheel_installer_of(const Snapshot& snapshot, const std::string& package);

struct Requirement {
  std::string name;
  std::string range;  ///< "==1.26.4", "<2" or empty.
};

enum class Install {
  Plain,
  Upgrade,
  Again,  ///< Even if the tool believes that it is there, and without touching anything else.
};

/// One command, or two where pip itself has to be installed first. `options` are pip's and uv's.
std::vector<Command> install(const Snapshot& snapshot, Installer installer,
                             const std::vector<Requirement>& wanted, Install how = Install::Plain,
                             const Strings& options = {});
std::vector<Command> uninstall(const Snapshot& snapshot, Installer installer, const Strings& names);

/// Installs the version that is recorded now over its files.
std::vector<Command> reinstall(const Snapshot& snapshot, const Package& package);

/// A command that makes the script `file` add folders to a search path.
Command extend_search_path(const std::string& file, const std::string& variable, const Strings& folders,
                           Place place);
/// A command that makes the script or registry key `file` set a variable or, with no value, unset it.
Command set_variable(const std::string& file, const std::string& variable, const std::string& value);

}  // namespace gpuvigil
