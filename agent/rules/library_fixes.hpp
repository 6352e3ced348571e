#pragma once

#include <vector>

#include "model/finding.hpp"

/// Fixes that give a framework the NVIDIA libraries that it lacks.
namespace gpuvigil {

using Libraries = std::vector<const Library*>;

/// The copies on disk that would do for the library, the best first.
std::vector<const Copy*> usable_copies(const Snapshot& snapshot, const Library& library);

/// Uses the copies on disk as far as they go, and installs the rest. Never empty.
std::vector<Fix> supply(const Snapshot& snapshot, const Framework& framework, const Libraries& missing);

/// Installs the libraries, whatever lies on disk.
Fix install_libraries(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries);

/// For libraries whose files are found, but are damaged or of the wrong version.
std::vector<Fix> replace(const Snapshot& snapshot, const Framework& framework, const Libraries& wrong);

/// Makes `file` answer to `name` for this framework alone. Empty if it has no folder of its own.
std::vector<Command> link_as(const Framework& framework, const std::string& file, const std::string& name);

}  // namespace gpuvigil
