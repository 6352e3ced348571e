#include "loader/loader.hpp"

#include "base/version.hpp"
#include "loader/glibc_loader.hpp"
#include "loader/windows_loader.hpp"

namespace gpuvigil {

std::unique_ptr<Loader> start_python(os::Disk& disk, const Snapshot& snapshot) {
  const StringMap& variables = snapshot.variables.values;
  if (!snapshot.on_windows()) {
    return std::make_unique<GlibcLoader>(disk, os::loader_defaults(disk), variables,
                                         snapshot.environment.python);
  }
  const bool old = Version(snapshot.python.version) < Version("3.8");
  return std::make_unique<WindowsLoader>(disk, variables, snapshot.python.windows,
                                         old ? Imports::SearchPath : Imports::IgnorePath);
}

std::unique_ptr<Loader> start_plain_program(os::Disk& disk, Platform platform, const StringMap& variables) {
  if (platform == Platform::Linux)
    return std::make_unique<GlibcLoader>(disk, os::loader_defaults(disk), variables, "");
  return std::make_unique<WindowsLoader>(disk, variables, WindowsPython(), Imports::SearchPath);
}

}  // namespace gpuvigil
