#include "explain/origin.hpp"

#include "base/paths.hpp"
#include "model/traceback_text.hpp"
#include "os/disk.hpp"
#include "os/hangs.hpp"

namespace gpuvigil {
namespace {

/// Also where a console has wrapped the path.
Strings mentioned_in(const Log& log, const Strings& environments) {
  // Python doubles the backslashes of a path in some messages.
  std::string text;
  for (const char c : log.squeezed()) {
    if (c != '\\' || !text.ends_with('/')) text += c == '\\' ? '/' : c;
  }
  Strings mentioned;
  for (const std::string& path : environments) {
    const std::string folder = Log(paths::folded(path)).squeezed();
    if (contains(text, folder + "/lib") || contains(text, folder + "/bin/") ||
        contains(text, folder + "/scripts/"))
      mentioned.push_back(path);
  }
  return mentioned;
}

Strings site_folders_in(const Log& log, const std::string& home) {
  constexpr size_t most_folders = 8;
  Strings folders;
  for (const PrintedChain& printed : read_tracebacks(log.text())) {
    for (const Raised& raised : printed.chain) {
      for (const Frame& frame : raised.frames) {
        const std::string file =
            replace_all(paths::expand_home(replace_all(frame.file, "~\\", "~/"), home), "\\\\", "\\");
        const size_t inner = installed_part(file).size();
        if (inner > 0 && inner < file.size() && paths::is_absolute(file) && folders.size() < most_folders)
          add_once(folders, file.substr(0, file.size() - inner - 1));
      }
    }
  }
  return folders;
}

/// A system's Python is known by its interpreter, and shares its prefix with the others.
bool holds(const std::string& environment, const std::string& site) {
  if (paths::name(paths::parent(environment)) != "bin") return paths::is_within(site, environment);
  return paths::is_within(site, paths::parent(paths::parent(environment))) &&
         (contains(site, "/" + paths::name(environment) + "/") || contains(site, "/python3/"));
}

}  // namespace

LogOrigin origin_of(const Log& log, const Strings& environments, const std::string& home) {
  const Strings sites = site_folders_in(log, home);
  LogOrigin origin;
  for (const std::string& written : sites) {
    std::string site;
    os::despite_hangs([&] {
      site = paths::is_absolute(written) && !written.starts_with("\\\\") ? os::real_disk().real_path(written)
                                                                         : "";
    });
    // conda keeps its environments within the base one.
    std::string nearest;
    for (const std::string& path : environments) {
      if (holds(path, site) && path.size() > nearest.size() &&
          !contains(paths::folded(site).substr(std::min(path.size(), site.size())), "/envs/"))
        nearest = path;
    }
    if (!nearest.empty()) add_once(origin.environments, nearest);
    // The user's own site folder serves any environment.
    const bool is_users = !site.empty() && (paths::is_within(written, paths::join(home, ".local/lib")) ||
                                            contains(paths::folded(written), "/roaming/python/"));
    if (nearest.empty() && !is_users && origin.unknown.empty()) origin.unknown = written;
  }
  if (sites.empty()) origin.environments = mentioned_in(log, environments);
  if (!origin.environments.empty()) origin.unknown.clear();
  return origin;
}

}  // namespace gpuvigil
