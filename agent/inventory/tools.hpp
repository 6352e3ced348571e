#pragma once

#include "inventory/environment.hpp"
#include "os/system.hpp"

namespace gpuvigil {

/// "gpuvigil" if that starts this program, else its path.
std::string own_command(os::Disk& disk, const StringMap& variables);

/// The installers that a fix for this environment can use.
Tools find_tools(os::Disk& disk, const Snapshot& snapshot, const Layout& layout, const os::User& user);

}  // namespace gpuvigil
