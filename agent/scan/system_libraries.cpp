#include "scan/system_libraries.hpp"

#include "base/paths.hpp"
#include "os/recording_disk.hpp"

namespace gpuvigil {

namespace {

constexpr size_t most_libraries = 500;

std::string successor_of(os::Disk& disk, const std::string& path) {
  const Strings others = disk.glob(paths::parent(path), library_stem(path) + ".so.*");
  return others.empty() ? "" : disk.real_path(others.back());
}

/// conda's lists of files run to megabytes, so they are searched only for a library that is lacking.
void note_conda_owner(os::Disk& disk, const std::string& stem, Snapshot& snapshot) {
  const Package* owner = first_where(snapshot.conda_packages, [&](const Package& each) {
    return contains(disk.text(each.record), "\"lib/" + stem + ".so");
  });
  if (owner != nullptr) snapshot.sweep.library_owners[stem] = owner->name;
}

}  // namespace

bool have_libraries_changed(os::Disk& disk, const SweepMemory& memory) {
  return std::ranges::any_of(
      memory.libraries, [&](const auto& each) { return os::stamp_of(disk, {each.first}) != each.second; });
}

void note_libraries(os::Disk& disk, const Strings& loaded, const Sweep& earlier, SweepMemory& memory,
                    Snapshot& snapshot) {
  if (snapshot.on_windows()) return;  // Its errors do not name the DLL that is lacking.
  Strings lacking;
  for (const Target& target : snapshot.sweep.targets) {
    for (const std::string& name : target.failure() ? target.failure()->libraries : Strings())
      add_once(lacking, library_stem(name));
  }
  Strings known;
  for (const auto& each : memory.libraries) known.push_back(each.first);
  for (const auto& each : earlier.libraries) add_once(known, each.first);
  for (const std::string& path : loaded) {
    const bool is_a_packages = !installed_part(path).empty() || contains(path, "/lib-dynload/") ||
                               !component_of(paths::name(path)).empty();
    if (!is_a_packages && known.size() < most_libraries) add_once(known, path);
  }
  memory.libraries.clear();
  for (const std::string& path : known) {
    const bool exists = disk.is_file(path);
    if (!exists && lacking.empty() && !snapshot.sweep.unfinished) continue;
    memory.libraries[path] = os::stamp_of(disk, {path});
    snapshot.sweep.libraries[path] = exists ? path : successor_of(disk, path);
  }
  for (const std::string& stem : lacking) note_conda_owner(disk, stem, snapshot);
}

}  // namespace gpuvigil
