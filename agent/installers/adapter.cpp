#include "installers/adapter.hpp"

#include "base/paths.hpp"
#include "installers/wheel_options.hpp"

namespace gpuvigil {

Strings Surroundings::settings_in(const Strings& files) const {
  Strings lines;
  for (const std::string& file : files) append(lines, lines_of(disk.text(paths::join(home, file))));
  std::erase_if(lines, [](const std::string& line) { return line[0] == '#' || line[0] == ';'; });
  return lines;
}

bool UserPlaces::on_windows() const { return paths::is_windows(home); }

std::string UserPlaces::variable(const std::string& name, const std::string& fallback) const {
  const std::string value = value_of(variables, name);
  return paths::expand_home(value.empty() ? fallback : value, home);
}

std::string UserPlaces::data_folder() const {
  return on_windows() ? variable("APPDATA") : variable("XDG_DATA_HOME", "~/.local/share");
}

Strings UserPlaces::children(const Strings& folders) const {
  Strings entries;
  for (const std::string& folder : folders) {
    if (paths::is_absolute(folder) && paths::is_windows(folder) == on_windows())
      append(entries, disk.glob(folder, "*"));
  }
  return entries;
}

std::string InstallerAdapter::exported(const Snapshot& snapshot) const {
  Strings lines = {"# pip install --no-deps -r FILE, or uv pip sync FILE"};
  append(lines, requirement_lines(snapshot));
  return join(lines, "\n") + "\n";
}

const std::vector<const InstallerAdapter*>& adapters() {
#define GPUVIGIL_LIST_ADAPTER(name) &name##_adapter(),
  static const std::vector<const InstallerAdapter*> all = {GPUVIGIL_INSTALLERS(GPUVIGIL_LIST_ADAPTER)};
  return all;
}

const InstallerAdapter& adapter_of(const Installer& installer) {
  return **first_where(adapters(), [&](const InstallerAdapter* each) { return each->id() == installer; });
}

std::map<std::string, InstallerSetup> find_installers(const Surroundings& here) {
  std::map<std::string, InstallerSetup> found;
  for (const InstallerAdapter* adapter : adapters()) {
    if (auto setup = adapter->find(here)) found[adapter->id().name] = std::move(*setup);
  }
  return found;
}

Installer installer_for(const Snapshot& snapshot, PackageFormat format, const std::string& package) {
  Installer chosen;
  for (const InstallerAdapter* adapter : adapters()) {
    if (adapter->id().format == format && (chosen.name.empty() || adapter->takes_charge(snapshot, package)))
      chosen = adapter->id();
  }
  return chosen;
}

Installer installer_of(const Snapshot& snapshot, const std::string& package) {
  const Package* installed = snapshot.package(package);
  const bool by_wheel = installed != nullptr && !installed->installer.empty() && !installed->is_conda();
  return !by_wheel && snapshot.conda_source(package) != nullptr ? conda_installer(snapshot)
                                                                : wheel_installer_of(snapshot, package);
}

Installer creator_for(const Snapshot& snapshot, const std::string& python_version) {
  Installer chosen = adapters().front()->id();
  for (const InstallerAdapter* adapter : adapters()) {
    if (adapter->creates(snapshot, python_version)) chosen = adapter->id();
  }
  return chosen;
}

}  // namespace gpuvigil
