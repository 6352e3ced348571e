#pragma once

#include <functional>
#include <string>

#include "model/result.hpp"
#include "model/snapshot.hpp"
#include "os/recording_disk.hpp"
#include "os/world.hpp"
#include "scan/probes.hpp"
#include "settings/settings.hpp"

namespace gpuvigil {

class Memo;

struct ScanRequest {
  Environment environment;  ///< Only its path, trust and identity count. An empty path means the machine.
  Depth depth = Depth::Load;
  Variables variables;  ///< The terminal's, before activation.
  bool assume_gpu = false;
  bool automatic = false;  ///< Nobody asked for it, so it must stay off a GPU that is in use.
  int load_timeout_seconds = 0;
  int run_timeout_seconds = 0;
  Strings known_folders;  ///< Where its libraries were found before, and a lost one may still lie.
  std::string scratch;    ///< Where probes keep their temporary files; empty for the system's place.
};

ScanRequest scan_request(const Environment& environment, Depth depth, const Variables& variables,
                         const Settings& settings);

struct Scan {
  Snapshot snapshot;
  os::Stamps watched;       ///< What it rests on, where a change should be noticed at once.
  os::Stamps details;       ///< The rest: files inside packages.
  Strings package_folders;  ///< Where installers work.
};

/// Gathers the facts about one environment. An untrusted one is only read, whatever the depth.
Scan scan(const ScanRequest& request);
Scan scan(const ScanRequest& request, Memo& memo, os::World& world = os::real_world(),
          const Probes& probes = {});

/// Runs work that scans, and gives up if one call to the disk takes longer than a library may take to load.
Result<Done> unless_it_hangs(const ScanRequest& request, const std::function<void()>& work);

}  // namespace gpuvigil
