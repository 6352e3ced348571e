#include "installers/wheel_options.hpp"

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

}  // namespace gpuvigil
