#include "settings/folders.hpp"

#include "base/paths.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {

Folders Folders::usual() {
  os::UserFolders user = os::user_folders();
  if (const std::string chosen = value_of(os::own_variables(), "GPUVIGIL_HOME"); !chosen.empty()) {
    const std::string home = paths::tidy(paths::join(os::current_folder(), chosen));
    user = {home, paths::join(home, "state"), paths::join(home, "cache")};
  }
  const std::string host = replace_all(os::host_name(), "/", "_");
  const std::string state = paths::join(user.state, host);
  return {user.config, state, paths::join(user.cache, host), state};
}

Folders Folders::locate() {
  const Folders folders = usual();
  const Folders other = folders.spare();
  return os::is_own_folder(other.live) && os::is_locked(other.lock_file()) ? other : folders;
}

Folders Folders::spare() const {
  const std::string folder =
      paths::join(os::temporary_folder(), "gpuvigil-" + digest(state + os::current_user().name));
  return {config, state, paths::join(folder, "cache"), folder};
}

}  // namespace gpuvigil
