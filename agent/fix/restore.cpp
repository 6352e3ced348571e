#include "fix/restore.hpp"

#include "history/diff.hpp"
#include "model/json.hpp"
#include "rules/installers.hpp"

namespace gpuvigil {
namespace {

constexpr std::string_view editable_mark = "-e ";

/// From direct_url.json, which by PEP 610 holds no password.
std::string origin_in(const Json& record) {
  std::string url = record.value("url", "");
  if (record.contains("vcs_info"))
    url =
        record["vcs_info"].value("vcs", "git") + "+" + url + "@" + record["vcs_info"].value("commit_id", "");
  if (record.contains("subdirectory")) url += "#subdirectory=" + record.value("subdirectory", "");
  return record.value("dir_info", Json::object()).value("editable", false) ? std::string(editable_mark) + url
                                                                           : url;
}

}  // namespace

StringMap origins_of(os::Disk& disk, const Snapshot& snapshot) {
  StringMap origins;
  for (const Package& package : snapshot.packages) {
    const Json record = parse_object(disk.text(package.record + "/direct_url.json"));
    if (record.contains("url")) origins[package.name] = origin_in(record);
  }
  return origins;
}

std::vector<Change> package_changes(const Snapshot& before, const Snapshot& after) {
  std::vector<Change> changes = diff(before, after);
  std::erase_if(changes,
                [](const Change& each) { return each.kind != ChangeKind::Package || each.is_reinstall(); });
  return changes;
}

std::vector<Command> restoring_commands(const std::vector<Change>& changes, const Snapshot& before,
                                        const StringMap& origins, const Snapshot& now) {
  std::map<Installer, Strings> added;
  std::map<Installer, std::vector<Requirement>> wanted;
  std::vector<Command> editables;
  Strings installers;  // They go last, since they may be needed for the rest.
  for (const Change& change : changes) {
    const Installer installer = installer_of(change.before.empty() ? now : before, change.name);
    const std::string origin = value_of(origins, change.name);
    if (change.before.empty()) {
      const bool is_installer =
          installer != Installer::Conda && (change.name == "pip" || change.name == "uv");
      (is_installer ? installers : added[installer]).push_back(change.name);
    } else if (installer == Installer::Conda) {
      const Package& record = *before.conda_source(change.name);
      wanted[installer].push_back({record.name, "=" + record.version + "=" + record.build});
    } else if (origin.starts_with(editable_mark)) {
      append(editables,
             install(now, installer, {{after(origin, editable_mark)}}, Install::Again, {"--editable"}));
    } else {
      wanted[installer].push_back({change.name, origin.empty() ? "==" + change.before : " @ " + origin});
    }
  }
  std::vector<Command> commands;
  for (const auto& [installer, names] : added) {
    append(commands, uninstall(now, installer, names));
    if (installer == Installer::Conda) commands.back().emplace_back("--force");
  }
  for (const auto& [installer, some] : wanted)
    append(commands, install(now, installer, some, Install::Again));
  append(commands, editables);
  if (!installers.empty()) append(commands, uninstall(now, Installer::Pip, installers));
  return commands;
}

}  // namespace gpuvigil
