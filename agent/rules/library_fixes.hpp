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

Strings families_of(const Libraries& libraries);

/// The folders that a new terminal would find all the libraries in; empty unless it would.
Strings found_by_new_terminal(const Snapshot& snapshot, const Libraries& missing);

}  // namespace gpuvigil
