#pragma once

#include <optional>

#include "inventory/environment.hpp"
#include "messages/result.hpp"
#include "os/recording_disk.hpp"

/// To a scan, what it may not read seems absent. These tell the two apart.
namespace gpuvigil {

/// The first part of the environment at `prefix` without which it cannot be known, and that this user may
/// not read; empty if there is none.
std::string refused_part(os::Disk& disk, const std::string& prefix, const Layout& layout = {});

/// As `identify_environment`, but a path that cannot be looked into is given the benefit of the doubt.
std::optional<Environment> identify_or_refused(os::Disk& disk, const std::string& path);

/// For a command that can do nothing with a snapshot that is not readable.
Error cannot_read(const Snapshot& snapshot);

/// The consulted paths that belong to a package and may not be read.
std::vector<Unreadable> refused_package_files(os::Disk& disk, const Snapshot& snapshot,
                                              const std::vector<const os::Stamps*>& consulted);

}  // namespace gpuvigil
