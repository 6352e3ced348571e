#include "rules/installers.hpp"

#include "model/paths.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

Command conda_command(const Snapshot& snapshot, const std::string& verb) {
  const std::string& prefix = snapshot.environment.prefix;
  if (snapshot.tools.pixi) {
    return {"pixi", verb == "install" ? "add" : verb, "--manifest-path",
            paths::parent(paths::parent(paths::parent(prefix)))};
  }
  Command command = {snapshot.tools.conda.empty() ? "conda" : snapshot.tools.conda, verb, "--yes", "--prefix",
                     prefix};
  if (verb == "install" && snapshot.tools.conda_forge) append(command, conda_forge_option(snapshot));
  return command;
}

/// Where pip installed the packages and uv stands in for it, uv is given pip's mirror.
Strings mirror_option(const Snapshot& snapshot) {
  const bool by_uv =
      std::ranges::any_of(snapshot.packages, [](const Package& each) { return each.installer == "uv"; });
  return by_uv || snapshot.tools.pip_index.empty() ? Strings()
                                                   : Strings{"--index-url", snapshot.tools.pip_index};
}

/// The build of PyTorch that has to be asked for, lest the default index's takes its place.
std::string torch_build_for(const Snapshot& snapshot, const std::vector<Requirement>& wanted, Install how) {
  const Package* torch = snapshot.package("torch");
  const bool keep =
      torch != nullptr && contains(torch->version, "+cu") && how != Install::Exact && how != Install::Again;
  std::string build;
  for (const Requirement& each : wanted) {
    if (!has(Strings{"torch", "torchvision", "torchaudio"}, each.name)) continue;
    if (contains(each.range, "+cu") || each.range.ends_with("+cpu")) return after(each.range, "+");
    if (keep) build = after(torch->version, "+");
  }
  return build;
}

std::vector<Command> wheel_commands(const Snapshot& snapshot, Installer installer, const std::string& verb,
                                    const Strings& names) {
  const std::string& python = snapshot.environment.python;
  Command command = {python, "-m", "pip", verb};
  if (installer == Installer::Uv) {
    command = {snapshot.tools.uv.empty() ? "uv" : snapshot.tools.uv, "pip", verb, "--python", python};
    if (verb == "install") append(command, mirror_option(snapshot));
  }
  const Package* package = names.empty() ? nullptr : snapshot.package(names.front());
  if (package != nullptr && installer == Installer::Pip && verb == "install" &&
      paths::is_within(package->record, snapshot.tools.user_site)) {
    command.emplace_back("--user");
  }
  // Only where the user has already overridden the distribution's guard for this package.
  if (snapshot.tools.externally_managed && package != nullptr &&
      has(Strings{"pip", "uv"}, package->installer)) {
    command.emplace_back("--break-system-packages");
  }
  if (installer == Installer::Pip && snapshot.package("pip") == nullptr)
    return {{python, "-m", "ensurepip"}, command};
  return {command};
}

std::string in_double_quotes(std::string text) {
  for (const std::string special : {"\\", "\"", "$", "`"}) text = replace_all(text, special, "\\" + special);
  return text;
}

}  // namespace

Installer wheel_installer_of(const Snapshot& snapshot, const std::string& package) {
  const Package* installed = snapshot.package(package);
  const bool by_uv = installed != nullptr && installed->installer == "uv";
  const bool has_uv = !snapshot.tools.uv.empty();
  if (snapshot.package("pip") != nullptr) return by_uv && has_uv ? Installer::Uv : Installer::Pip;
  return by_uv || has_uv ? Installer::Uv : Installer::Pip;
}

Installer installer_of(const Snapshot& snapshot, const std::string& package) {
  const Package* installed = snapshot.package(package);
  const bool by_wheel =
      installed != nullptr && !installed->installer.empty() && installed->installer != "conda";
  return !by_wheel && snapshot.conda_source(package) != nullptr ? Installer::Conda
                                                                : wheel_installer_of(snapshot, package);
}

std::vector<Command> install(const Snapshot& snapshot, Installer installer,
                             const std::vector<Requirement>& wanted, Install how, const Strings& options) {
  Strings names;
  Strings specifications;
  bool all_on_record = true;
  for (Requirement each : wanted) {
    if (const Package* record = installer == Installer::Conda ? snapshot.conda_source(each.name) : nullptr) {
      const Package* package = snapshot.package(each.name);
      if (package != nullptr && package->installer == "conda" && each.range == "==" + package->version)
        each.range = "==" + record->version;
      each.name = record->name;
      all_on_record = all_on_record && (each.range == "==" + record->version ||
                                        each.range == "=" + record->version + "=" + record->build);
    }
    names.push_back(before(each.name, "["));
    specifications.push_back(each.name + each.range);
  }
  std::vector<Command> commands;
  if (installer == Installer::Conda) {
    commands = {conda_command(snapshot, how == Install::Upgrade ? "update" : "install")};
    if (how == Install::Again && !snapshot.tools.pixi) {
      commands.back().emplace_back("--no-deps");
      // micromamba's --force-reinstall takes the version that is on record, whichever is asked for.
      if (!all_on_record) {
        commands.push_back(Command(commands.front()));
        append(commands.front(), specifications);
      }
      commands.back().emplace_back("--force-reinstall");
    }
  } else {
    const std::string build = options.empty() ? torch_build_for(snapshot, wanted, how) : "";
    commands = build.empty()
                   ? wheel_commands(snapshot, installer, "install", options.empty() ? names : Strings())
                   : install_with_build(snapshot, build);
    if (how == Install::Upgrade) commands.back().emplace_back("--upgrade");
    if (how == Install::Again) append(commands.back(), {"--force-reinstall", "--no-deps"});
    append(commands.back(), options);
  }
  append(commands.back(), specifications);
  return commands;
}

std::vector<Command> uninstall(const Snapshot& snapshot, Installer installer, const Strings& names) {
  std::vector<Command> commands = installer == Installer::Conda
                                      ? std::vector<Command>{conda_command(snapshot, "remove")}
                                      : wheel_commands(snapshot, installer, "uninstall", names);
  if (installer == Installer::Pip) commands.back().emplace_back("--yes");
  append(commands.back(), names);
  return commands;
}

std::vector<Command> install_with_build(const Snapshot& snapshot, const std::string& build) {
  const std::string& python = snapshot.environment.python;
  std::vector<Command> commands;
  Command command = {snapshot.tools.uv};
  if (snapshot.tools.uv.empty()) {
    commands = install(snapshot, Installer::Pip, {{"uv"}});
    command = {python, "-m", "uv"};
  }
  append(command, {"pip", "install", "--python", python, "--torch-backend", build});
  append(command, mirror_option(snapshot));
  commands.push_back(command);
  return commands;
}

Strings conda_forge_option(const Snapshot& snapshot) {
  return snapshot.tools.forge_configured ? Strings() : Strings{"--channel", "conda-forge"};
}

std::vector<Command> reinstall(const Snapshot& snapshot, const Package& package) {
  return install(snapshot, installer_of(snapshot, package.name), {{package.name, "==" + package.version}},
                 Install::Again);
}

Command extend_search_path(const std::string& file, const std::string& variable, const Strings& folders,
                           Place place) {
  const bool first = place == Place::First;
  if (file.ends_with(".fish")) {
    return append_line(
        file, join({"set -gx", first ? "--prepend" : "--append", variable, shell_line(folders)}, " "));
  }
  // An empty entry would mean the current folder, so the colon is only written beside a value.
  const std::string added = in_double_quotes(join(folders, ":"));
  const std::string value = first ? added + "${" + variable + ":+:$" + variable + "}"
                                  : "${" + variable + ":+$" + variable + ":}" + added;
  return append_line(file, "export " + variable + "=\"" + value + "\"");
}

Command set_variable(const std::string& file, const std::string& variable, const std::string& value) {
  if (os::is_registry_key(file)) {
    const std::string scope = file.starts_with("HKEY_CURRENT_USER") ? "User" : "Machine";
    return {"powershell", "-NoProfile", "-Command",
            "[Environment]::SetEnvironmentVariable('" + variable + "', " + powershell_string(value) + ", '" +
                scope + "')"};
  }
  if (file.ends_with(".fish")) {
    return append_line(
        file, value.empty() ? "set -e " + variable : "set -gx " + variable + " " + shell_quote(value));
  }
  return append_line(file, value.empty() ? "unset " + variable
                                         : "export " + variable + "=\"" + in_double_quotes(value) + "\"");
}

}  // namespace gpuvigil
