#include "watch/settling.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

constexpr Duration installer_poll(100);
constexpr Duration after_installer(200);
constexpr Duration after_quick_installer(500);
constexpr Duration after_other_change(1000);
constexpr Duration after_installer_out_of_sight(10'000);
constexpr Duration longest_silence(60'000);  // Past this, an installer is stopped or waits at a prompt.
constexpr size_t most_remembered = 32;

}  // namespace

Settling::Settling(const std::string& folder, Duration now) : last_event_(now) {
  if (!folder.empty()) folders_.push_back(folder);
}

void Settling::note(const os::FileEvent& event, Area area, Duration now) {
  last_event_ = now;
  quiet_needed_ =
      std::max(quiet_needed_, area == Area::Packages ? after_installer_out_of_sight : after_other_change);
  const std::string path = paths::join(event.folder, event.name);
  if (folders_.size() < most_remembered)
    add_once(folders_, event.is_folder && area == Area::Other ? path : event.folder);
  if (records_.size() < most_remembered && event.name.ends_with(".dist-info")) add_once(records_, path);
}

/// An installer such as uv can be done before anyone has looked for it, but it signs its work.
bool Settling::written_by_quick_installer(os::Disk& disk) const {
  Strings installers;
  for (const std::string& record : records_) {
    if (disk.is_folder(record)) add_once(installers, trim(disk.text(record + "/INSTALLER", 16)));
  }
  return installers.size() == 1 && std::ranges::any_of(adapters(), [&](const InstallerAdapter* each) {
           return each->is_quick() && has(each->programs(), installers[0]);
         });
}

Duration Settling::remaining(os::Disk& disk, const std::vector<RunningInstaller>& installers, Duration now) {
  const RunningInstaller* busy = first_where(installers, [&](const RunningInstaller& installer) {
    return std::ranges::any_of(folders_,
                               [&](const std::string& folder) { return installer.may_change(folder); });
  });
  const Duration quiet = now - last_event_;
  awaited_.reset();
  if (busy != nullptr && quiet < longest_silence) {
    awaited_ = *busy;
    saw_installer_ = true;
    last_busy_ = now;
    return installer_poll;
  }
  if (saw_installer_)
    return std::max(Duration(0), std::max(last_event_, last_busy_ + installer_poll) + after_installer - now);
  if (!records_.empty() && quiet < quiet_needed_) {
    if (quiet < after_quick_installer) return after_quick_installer - quiet;
    if (written_by_quick_installer(disk)) return {};
  }
  return std::max(Duration(0), quiet_needed_ - quiet);
}

}  // namespace gpuvigil
