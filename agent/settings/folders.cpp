#include "settings/folders.hpp"

#include "model/paths.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {

Folders Folders::locate() {
  const std::string host = replace_all(os::host_name(), "/", "_");
  if (const std::string chosen = value_of(os::own_variables(), "GPUVIGIL_HOME"); !chosen.empty()) {
    const std::string home = paths::tidy(paths::join(os::current_folder(), chosen));
    return {home, paths::join(home, "state/" + host), paths::join(home, "cache/" + host)};
  }
  const os::UserFolders user = os::user_folders();
  return {user.config, paths::join(user.state, host), paths::join(user.cache, host)};
}

}  // namespace gpuvigil
