#pragma once

#include <map>
#include <string>

#include "os/recording_disk.hpp"
#include "os/watcher.hpp"

namespace gpuvigil {

/// What matters in one folder.
struct Watch {
  Strings patterns;       ///< For `os::fits`.
  bool writes = false;    ///< The content of those entries matters, not only that they exist.
  bool packages = false;  ///< Installers work here.

  bool wants(const os::FileEvent& event) const;
  bool operator==(const Watch&) const = default;
};

/// By folder. The folders exist and their paths hold no links.
using WatchPlan = std::map<std::string, Watch>;

/// The watches that notice any change to the answers in `stamps`. Every folder on the way to a path is
/// watched for that one name, links included, so that a renamed parent, a link that is pointed
/// elsewhere, and a path that comes into being are all seen. No tree is watched.
WatchPlan plan_watches(const os::Stamps& stamps, const Strings& package_folders);

}  // namespace gpuvigil
