#include "installers/wheel_options.hpp"
#include "base/assets.hpp"
#include "base/paths.hpp"
#include "installers/origin.hpp"

namespace gpuvigil {

const Package* first_package(const Snapshot& snapshot, const InstallPackages& action) {
  if (action.wanted.empty() || !action.folder.empty() || !action.build.empty()) return nullptr;
  return snapshot.package(before(action.wanted.front().name, "["));
}

Strings guard_option(const Snapshot& snapshot, const Package* package) {
  const bool overridden = snapshot.tools.externally_managed && package != nullptr &&
                          has(Strings{"pip", "uv"}, package->installer);
  return overridden ? Strings{"--break-system-packages"} : Strings();
}

Strings install_arguments(const Snapshot& snapshot, const InstallPackages& action) {
  Strings arguments = guard_option(snapshot, first_package(snapshot, action));
  if (action.how == Install::Upgrade) arguments.emplace_back("--upgrade");
  if (has(std::vector{Install::Again, Install::FromSource, Install::Editable}, action.how))
    append(arguments, {"--force-reinstall", "--no-deps"});
  if (action.how == Install::FromSource) append(arguments, {"--no-build-isolation", "--no-cache-dir"});
  if (!action.folder.empty()) append(arguments, {"--target", action.folder});
  for (const Requirement& each : action.wanted) {
    if (action.how == Install::FromSource) append(arguments, {"--no-binary", each.name});
    if (action.how == Install::Replace) append(arguments, {"--reinstall-package", each.name});
    if (action.how == Install::Editable) arguments.emplace_back("--editable");
    arguments.push_back(each.text());
  }
  return arguments;
}

bool is_own_wheel(const Snapshot& snapshot, const Package& package) {
  const Environment& environment = snapshot.environment;
  return !installer_of(snapshot, package.name).is_conda() &&
         paths::is_within(package.record, environment.kind == EnvironmentKind::System
                                              ? snapshot.tools.user_site
                                              : environment.prefix);
}

Strings requirement_lines(const Snapshot& snapshot) {
  Strings lines;
  for (const Package& package : snapshot.packages) {
    const std::string line =
        (package.origin.kind == OriginKind::Editable ? "-e " : "") + requirement_for(package).text();
    const auto link = std::ranges::find(snapshot.outside.editables, package.name, &EditableInstall::package);
    if (is_own_wheel(snapshot, package)) {
      lines.push_back(line);
    } else if (link !=
               snapshot.outside.editables.end()) {  // By `setup.py develop`, whose record lies in the folder.
      lines.push_back("-e " + shell_quote(link->folder));
    }
  }
  return lines;
}

std::string pins_file(const Snapshot& snapshot) {
  return paths::join(snapshot.environment.prefix, "gpuvigil-pins.txt");
}

bool is_pinning_script(os::Disk& disk, const std::string& program) {
  return disk.text(program, 200).starts_with(before(asset("service/uv-with-pins.sh"), ","));
}

std::optional<Pinning> constraints_for(const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  if (contains(environment.prefix, " ") || environment.kind == EnvironmentKind::System) return std::nullopt;
  Pinning pinning{pins_file(snapshot)};
  if (snapshot.package("pip") != nullptr)
    pinning.commands = {{environment.python, "-m", "pip", "config", "--quiet", "--site", "set",
                         "install.constraint", pinning.file}};
  const std::string script = paths::join(paths::parent(environment.python), "uv");
  const bool is_free = !os::real_disk().is_file(script) || is_pinning_script(os::real_disk(), script);
  if (!snapshot.on_windows() && is_free &&
      std::ranges::find(snapshot.packages, "uv", &Package::installer) != snapshot.packages.end()) {
    pinning.scripts[script] = asset("service/uv-with-pins.sh");
    pinning.commands.push_back({"chmod", "+x", script});
  }
  if (pinning.commands.empty()) return std::nullopt;
  return pinning;
}

}  // namespace gpuvigil
