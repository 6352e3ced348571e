#pragma once

#include "history/history.hpp"
#include "model/report.hpp"
#include "os/disk.hpp"
#include "os/process.hpp"

namespace gpuvigil {

/// The user's running Pythons that still hold what an installer has since replaced.

struct RunningPython {
  int id = 0;
  Time started;
  Command command;
  std::string environment;
  std::string folder;
  std::string notebook;  ///< As Jupyter has told its kernel.
  std::vector<os::LoadedFile> libraries;
  std::string script;  ///< Empty if it runs none, or that cannot be found.
};

/// Reads what the system shows of them. Installers, workers and gpuvigil's own probes are left out.
std::vector<RunningPython> running_pythons(os::Disk& disk);

/// A package that was installed or removed after a process began.
struct LaterPackage {
  std::string name;
  std::optional<std::string> before;  ///< Empty if it was not there; nothing if that is not known.
  std::string now;                    ///< Empty if it has been removed.
  Strings binaries;                   ///< Relative to site-packages.
};

std::optional<StaleProcess> staleness_of(const RunningPython& process, const Environment& environment,
                                         const std::vector<LaterPackage>& packages);

/// `snapshot_of` gives an environment as it is now, or nothing if it is of no interest. `history` may be
/// null.
std::vector<StaleProcess> find_stale_processes(
    const std::function<std::optional<Snapshot>(const std::string&)>& snapshot_of, const History* history);

}  // namespace gpuvigil
