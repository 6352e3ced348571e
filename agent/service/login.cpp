#include "service/login.hpp"

#include <tuple>

#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "service/systemd.hpp"

namespace gpuvigil {
namespace {

const std::string unit_name = "gpuvigil.service";
const std::string run_key = R"(HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Run)";
/// Where Task Manager notes that an entry is switched off: its first byte is then odd.
const std::string approval_key =
    R"(HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run)";

bool on_windows() { return os::platform() == Platform::Windows; }
std::string config_home() { return paths::parent(os::user_folders().config); }
std::string unit_file() { return paths::join(config_home(), "systemd/user/" + unit_name); }
std::string unit_link() {
  return paths::join(config_home(), "systemd/user/default.target.wants/" + unit_name);
}
std::string autostart_file() { return paths::join(config_home(), "autostart/gpuvigil.desktop"); }
std::string run_key_value() { return value_of(os::real_disk().registry(run_key).values, "GPUVIGIL"); }

Result<Done> set_run_key(const std::string& text) {
  std::ignore = os::set_registry_value(approval_key, "gpuvigil", "");
  return os::set_registry_value(run_key, "gpuvigil", text);
}

/// False if there was none of gpuvigil's.
Result<bool> remove_entry_file(const std::string& file) {
  if (!is_managed(os::real_disk().text(file))) return false;
  const bool is_unit = file == unit_file();
  // Also where systemd cannot be reached, as under sudo.
  if (is_unit && !systemctl({"disable", "--now", unit_name})) os::remove_tree(unit_link());
  os::remove_tree(file);
  if (os::real_disk().is_file(file)) return Error{"cannot remove " + file};
  if (is_unit) std::ignore = systemctl({"daemon-reload"});
  os::remove_empty_folders(paths::parent(is_unit ? unit_link() : file), config_home());
  return true;
}

}  // namespace

std::optional<LoginEntry> current_login_entry() {
  if (on_windows()) {
    const std::string text = run_key_value();
    const std::string mark = os::registry_bytes(approval_key, "gpuvigil");
    if (text.empty() || (!mark.empty() && (mark[0] & 1) != 0)) return std::nullopt;
    return LoginEntry{Starter::RunKey, run_key, text};
  }
  const auto unit = systemctl({"show", "--property=UnitFileState,FragmentPath", unit_name});
  if (unit ? field_of(*unit, "UnitFileState", '=') == "enabled" : os::real_disk().is_file(unit_link())) {
    const std::string file = unit ? field_of(*unit, "FragmentPath", '=') : unit_file();
    return LoginEntry{Starter::Systemd, file, os::real_disk().text(file)};
  }
  // A desktop's settings switch an entry off by these keys.
  const std::string text = os::real_disk().text(autostart_file());
  if (text.empty() || field_of(text, "Hidden", '=') == "true" ||
      field_of(text, "X-GNOME-Autostart-enabled", '=') == "false")
    return std::nullopt;
  return LoginEntry{Starter::Autostart, autostart_file(), text};
}

Result<LoginEntry> plan_login_entry(const LoginCommand& login) {
  LoginEntry entry = on_windows()                      ? LoginEntry{Starter::RunKey, run_key}
                     : systemctl({"show-environment"}) ? LoginEntry{Starter::Systemd, unit_file()}
                                                       : LoginEntry{Starter::Autostart, autostart_file()};
  if (!on_windows() && os::real_disk().stat(entry.place).kind != os::FileKind::Absent &&
      !is_managed(os::real_disk().text(entry.place)))
    return Error{entry.place + " was not written by gpuvigil, and is left as it is; move it away first"};
  const auto text = entry.starter == Starter::RunKey    ? run_key_text(login.command)
                    : entry.starter == Starter::Systemd ? unit_text(login)
                                                        : autostart_text(login);
  if (!text) return text.error();
  entry.text = *text;
  return entry;
}

Result<Done> add_login_entry(const LoginEntry& entry) {
  if (entry.starter == Starter::RunKey) return set_run_key(entry.text);
  if (const std::string folder = paths::parent(entry.place); !os::real_disk().is_folder(folder)) {
    if (auto made = os::make_private_folder(folder); !made) return made;
  }
  if (auto written = os::write_file(entry.place, entry.text, os::Readers::Everyone); !written) return written;
  if (entry.starter == Starter::Systemd) {
    // By its path, since systemd may have another XDG_CONFIG_HOME than this terminal.
    if (const auto enabled = systemctl({"enable", entry.place}); !enabled) {
      std::ignore = remove_entry_file(entry.place);
      return enabled.error();
    }
  }
  std::ignore = remove_entry_file(entry.starter == Starter::Systemd ? autostart_file() : unit_file());
  return Done{};
}

Result<Done> start_login_entry(const LoginEntry& entry, const LoginCommand& login) {
  if (entry.starter != Starter::Systemd) return os::start_detached(login.command);
  if (const auto started = systemctl({"restart", unit_name}); !started) return started.error();
  return Done{};
}

Result<Strings> remove_login_entries() {
  if (on_windows()) {
    const Strings places = run_key_value().empty() ? Strings() : Strings{run_key};
    if (const auto removed = set_run_key(""); !removed) return removed.error();
    return places;
  }
  Strings places;
  for (const std::string& file : {unit_file(), autostart_file()}) {
    const auto removed = remove_entry_file(file);
    if (!removed) return removed.error();
    if (*removed) places.push_back(file);
  }
  return places;
}

}  // namespace gpuvigil
