#pragma once

#include "os/recording_disk.hpp"
#include "os/watcher.hpp"

namespace gpuvigil {

using os::WatchPlan;

/// The watches that notice any change to the answers in `stamps`. Every folder on the way to a path is
/// watched for that one name, links included, so that a renamed parent, a link that is pointed
/// elsewhere, and a path that comes into being are all seen. No tree is watched.
WatchPlan plan_watches(const os::Stamps& stamps, const Strings& package_folders);

}  // namespace gpuvigil
