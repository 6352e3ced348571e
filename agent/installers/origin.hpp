#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// From the direct_url.json of a dist-info folder. A package without one came from an index.
Origin origin_of(os::Disk& disk, const std::string& record);

/// For the history: without what may be a password or a token, so its address may no longer work.
Origin without_secrets(Origin origin);

}  // namespace gpuvigil
