#include "rules/releases.hpp"

#include "base/paths.hpp"
#include "messages/messages.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {
namespace {

std::vector<Requirement> requirements_of(const TestedBuild& build) {
  std::vector<Requirement> wanted = {{build.gpu_package, "==" + build.to + ".*"}};
  for (const std::string& limit : build.limits)
    wanted.push_back({before(limit, "<"), "<" + after(limit, "<")});
  return wanted;
}

Fix new_environment(const Snapshot& snapshot, const Framework& framework, const TestedBuild& build) {
  const std::string& version = build.newest_python;
  const std::string prefix = paths::join(snapshot.tools.home, framework.module + "-" + build.to);
  const CreateEnvironment create{creator_for(snapshot, version), prefix, version};
  const char* python = !snapshot.on_windows()        ? "bin/python"
                       : create.installer.is_conda() ? "python.exe"
                                                     : "Scripts/python.exe";
  Command install = {paths::join(prefix, python), "-m", "pip", "install"};
  for (const Requirement& each : requirements_of(build)) install.push_back(each.text());
  return {msg("fix.release.python", {framework.title + " " + build.to, build.oldest_python, version,
                                     Version(snapshot.python.version).text(2)}),
          {create, ManualStep{install}}};
}

}  // namespace

Actions uninstall_framework(const Snapshot& snapshot, const Framework& framework) {
  Strings names = framework.owners;
  if (snapshot.package(framework.module) != nullptr) add_once(names, framework.module);
  std::map<Installer, Strings> by_installer;
  for (const std::string& name : names) by_installer[installer_of(snapshot, name)].push_back(name);
  Actions actions;
  for (const auto& [installer, some] : by_installer) append(actions, uninstall(installer, some));
  return actions;
}

Fix move_to_release(const Snapshot& snapshot, const Framework& framework,
                    const std::vector<TestedBuild>& builds) {
  const Version python(Version(snapshot.python.version).text(2));
  const TestedBuild* build = first_where(builds, [&](const TestedBuild& each) {
    return python >= Version(each.oldest_python) && python <= Version(each.newest_python);
  });
  if (build == nullptr) return new_environment(snapshot, framework, builds.front());

  Fix fix{msg("fix.release", {framework.title + " " + build->to, build->cuda})};
  if (installer_of(snapshot, framework.package).is_conda() && !snapshot.on_windows()) {
    fix.actions =
        install(snapshot, conda_installer(snapshot), {{framework.module, "=" + build->to + ".*=cuda*"}});
    return fix;
  }
  // The installer replaces a package only by one of the same name.
  if (framework.owners != Strings{build->gpu_package}) fix.actions = uninstall_framework(snapshot, framework);
  append(fix.actions,
         install(snapshot, wheel_installer_of(snapshot, framework.package), requirements_of(*build)));
  return fix;
}

}  // namespace gpuvigil
