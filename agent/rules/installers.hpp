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
  Exact,  ///< The versions name their builds, so that of the installed PyTorch is not kept.
  Upgrade,
  Again,  ///< Even if the tool believes that it is there, and without touching anything else.
};

/// One command, or two where pip itself has to be installed first. `options` are pip's and uv's.
std::vector<Command> install(const Snapshot& snapshot, Installer installer,
                             const std::vector<Requirement>& wanted, Install how = Install::Plain,
                             const Strings& options = {});
std::vector<Command> uninstall(const Snapshot& snapshot, Installer installer, const Strings& names);

/// The start of a command that installs with one of PyTorch's builds, such as "cu126". It takes uv, which
/// knows where those builds are published.
std::vector<Command> install_with_build(const Snapshot& snapshot, const std::string& build);
/// The option that names conda-forge, unless conda's own settings do.
Strings conda_forge_option(const Snapshot& snapshot);

/// Installs the version that is recorded now over its files.
std::vector<Command> reinstall(const Snapshot& snapshot, const Package& package);

/// A command that makes the script `file` add folders to a search path.
Command extend_search_path(const std::string& file, const std::string& variable, const Strings& folders,
                           Place place);
/// A command that makes the script or registry key `file` set a variable or, with no value, unset it.
Command set_variable(const std::string& file, const std::string& variable, const std::string& value);

}  // namespace gpuvigil
