#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"

namespace gpuvigil {

/// The variables that a new terminal would get. On Windows they come from the registry. On Linux it starts
/// the user's shell, and consults through `disk` the files that the shell says it read. If the shell fails,
/// the result has a doubt and no values.
Variables sample_terminal(os::Disk& disk, const os::User& user);

/// The file in which users of that shell usually set variables; on Windows, the registry key.
std::string main_startup_file(const os::User& user, const StringMap& variables);

/// The variables of this process.
Variables inherited_variables();

}  // namespace gpuvigil
