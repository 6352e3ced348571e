#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"

/// Actions that make a framework find libraries that are on disk.
namespace gpuvigil {

/// Libraries to take from one folder. With no families, all of them.
struct Donor {
  std::string folder;
  Strings families;
};

void add_donor(std::vector<Donor>& donors, const std::string& folder, const std::string& only_family);
Strings folders_of(const std::vector<Donor>& donors);

/// The best way that touches no other environment.
Actions expose(const Snapshot& snapshot, const Framework& framework, const std::vector<Donor>& donors);
/// Not for what lies in the framework's folder already: that is missed by a library with no run path of its
/// own.
bool links_can_serve(const Snapshot& snapshot, const Framework& framework, const std::vector<Donor>& donors);
/// Adds folders to the environment's own search path or, on Linux, if it has none, to the terminal's.
Actions path_actions(const Snapshot& snapshot, const Strings& folders,
                     VariableEdit place = VariableEdit::Append);
/// For Linux: takes a folder off LD_LIBRARY_PATH, for this environment alone if it has an activation script.
/// Empty if the folder is not on it.
std::vector<Fix> take_off_path(const Snapshot& snapshot, const std::string& folder);

/// Sets a variable in the environment's activation script or, if it has none, for every new terminal.
Actions set_for_environment(const Snapshot& snapshot, const std::string& variable, const std::string& value);

/// Makes `file` answer to `name`, for this environment alone if it has a folder for that. Empty if
/// there is no way.
Actions link_as(const Snapshot& snapshot, const Framework& framework, const std::string& file,
                const std::string& name);

}  // namespace gpuvigil
