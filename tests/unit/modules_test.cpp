// Which modules of the installed packages become targets.
#include "inventory/modules.hpp"

#include "memory_disk.hpp"

namespace gpuvigil {
namespace {

/// The targets of `hub`, with these entry points, beside `fsspec`.
std::string targets_with(const std::string& entry_points) {
  MemoryDisk disk;
  disk.put("/site/hub-1.dist-info/RECORD",
           "hub/__init__.py,,1\nhub/plugin.py,,1\nhub/server/__init__.py,,1\n");
  disk.put("/site/hub-1.dist-info/entry_points.txt", entry_points);
  Snapshot snapshot;
  snapshot.packages = {{.name = "fsspec", .record = "/site/fsspec-1.dist-info"},
                       {.name = "hub", .record = "/site/hub-1.dist-info"}};
  Strings modules;
  for (const Target& target : read_modules(disk, snapshot).targets) modules.push_back(target.module);
  return join(modules, " ");
}

TEST_CASE("modules: an entry point with no colon is a target only if it is a module") {
  CHECK(targets_with("[fsspec.specs]\nhf = hub.plugin\n") == "hub hub.plugin");
  CHECK(targets_with("[fsspec.specs]\nhf = hub.server\n") == "hub hub.server");
  CHECK(targets_with("[fsspec.specs]\nhf = hub.FileSystem\n") == "hub");
  CHECK(targets_with("[fsspec.specs]\nhf = hub.plugin.FileSystem\n") == "hub");
  CHECK(targets_with("[fsspec.specs]\nhf = hub.plug\n") == "hub");
}

TEST_CASE("modules: a command is a target even if its module was not shipped") {
  CHECK(targets_with("[console_scripts]\nhub = hub.gone:main\n") == "hub hub.gone");
}

}  // namespace
}  // namespace gpuvigil
