#include "change/run_hook.hpp"

#include "base/assets.hpp"
#include "inventory/environment.hpp"
#include "inventory/own_variables.hpp"
#include "inventory/terminal.hpp"
#include "inventory/variables.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "os/trees.hpp"

namespace gpuvigil {

namespace {

constexpr const char* starter_name = "gpuvigil-runs.pth";
constexpr const char* module_name = "gpuvigil_runs.py";
constexpr size_t most_run_notes = 5000;

std::vector<std::pair<std::int64_t, std::string>> newest_first(const Strings& files) {
  std::vector<std::pair<std::int64_t, std::string>> dated;
  for (const std::string& file : files) dated.emplace_back(os::system_disk().stat(file).modified_ns, file);
  std::ranges::sort(dated, std::greater());
  return dated;
}

}  // namespace

Result<Done> set_run_hook(const Folders& folders, const Environment& environment, Hook hook) {
  os::Disk& disk = os::real_disk();
  const std::string site = own_site(
      disk, environment, layout_of(disk, environment, inherited_variables().values, os::current_user().home));
  if (site.empty()) return Error{msg("hook.no-site", {environment.path})};
  const std::string starter = paths::join(site, starter_name);
  const std::string notes = digest(environment.path);
  if (hook == Hook::Out) {
    const std::string caches = paths::join(site, "__pycache__");
    Strings files = {starter, paths::join(site, module_name), paths::join(site, module_name) + "c"};
    append(files, disk.glob(caches, "gpuvigil_runs.*"));
    append(files, disk.glob(folders.runs(), notes + "-*"));
    for (const std::string& file : files) os::remove_tree(file);
    os::remove_empty_folders(caches, site);
    return os::exists(starter) ? Result<Done>(Error{msg("hook.stays", {starter})}) : Done{};
  }
  const bool has_own_home = !value_of(os::own_variables(), "GPUVIGIL_HOME").empty();
  const Json told = {{"environment", environment.path},
                     {"notes", paths::join(folders.runs(), notes)},
                     {"program", os::program_for_users()},
                     {"home", has_own_home ? folders.config : ""}};
  auto done = os::make_private_folder(folders.state);
  if (done) done = os::make_private_folder(folders.runs());
  if (done)
    done = os::write_file(paths::join(site, module_name), asset("agent/probe/gpuvigil_runs.py"),
                          os::Readers::Everyone);
  // In ASCII, because Python reads the file in the locale's encoding.
  return done ? os::write_file(starter,
                               "import gpuvigil_runs; gpuvigil_runs.watch(" + ascii_json(dump(told)) + ")\n",
                               os::Readers::Everyone)
              : done;
}

bool has_run_hook(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.python.site_folders, [](const std::string& site) {
    return os::real_disk().is_file(paths::join(site, starter_name));
  });
}

Json crash_notes(const Folders& folders) {
  Json crashes = Json::array();
  for (const auto& [time, file] : newest_first(os::system_disk().glob(folders.runs(), "*.crash"))) {
    if (Json note = parse_object(os::system_disk().text(file)); note.contains("summary"))
      crashes.push_back(std::move(note));
  }
  return crashes;
}

void thin_run_notes(const Folders& folders) {
  const Strings files = os::system_disk().glob(folders.runs(), "*");
  if (files.size() <= most_run_notes) return;
  const auto dated = newest_first(files);
  for (size_t i = most_run_notes; i < dated.size(); ++i) os::remove_tree(dated[i].second);
}

}  // namespace gpuvigil
