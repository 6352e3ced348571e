#include "os/system.hpp"

#include <malloc.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "model/paths.hpp"
#include "os/disk.hpp"
#include "os/process.hpp"

namespace gpuvigil::os {
namespace {

using std::chrono::system_clock;

std::string setting_in(const std::string& folder, const char* name) {
  return trim(real_disk().text(paths::join(folder, name)));
}

utsname kernel() {
  utsname names{};
  uname(&names);
  return names;
}

bool is_usable_gpu(const std::string& device) {
  const bool nvidia_display =
      setting_in(device, "vendor") == "0x10de" && setting_in(device, "class").starts_with("0x03");
  // A card that is set aside for a virtual machine is not this machine's to use.
  return nvidia_display && paths::name(link_target(device + "/driver").value_or("")) != "vfio-pci";
}

}  // namespace

Platform platform() { return Platform::Linux; }

std::string message_locale() {
  const StringMap variables = own_variables();
  for (const char* name : {"LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (std::string value = value_of(variables, name); !value.empty()) return value;
  }
  return {};
}

std::string temporary_folder() {
  const std::string chosen = value_of(own_variables(), "TMPDIR");
  return chosen.empty() ? "/tmp" : chosen;
}

User current_user() {
  const StringMap variables = own_variables();
  User user{value_of(variables, "USER"), value_of(variables, "HOME"), value_of(variables, "SHELL")};
  if (const passwd* entry = getpwuid(getuid())) {
    user.name = entry->pw_name;
    if (user.home.empty()) user.home = entry->pw_dir;
    if (user.shell.empty()) user.shell = entry->pw_shell;
  }
  if (user.shell.empty()) user.shell = "/bin/sh";
  user.home = paths::tidy(user.home);
  return user;
}

UserFolders user_folders() {
  const auto folder = [](const char* variable, const char* fallback) {
    const std::string chosen = value_of(own_variables(), variable);
    return paths::join(paths::is_absolute(chosen) ? chosen : paths::join(current_user().home, fallback),
                       "gpuvigil");
  };
  return {folder("XDG_CONFIG_HOME", ".config"), folder("XDG_STATE_HOME", ".local/state"),
          folder("XDG_CACHE_HOME", ".cache")};
}

std::string host_name() { return kernel().nodename; }

std::string current_folder() {
  std::array<char, PATH_MAX> buffer{};
  return getcwd(buffer.data(), buffer.size()) == nullptr ? "/" : buffer.data();
}

void leave_current_folder() { [[maybe_unused]] const int ignored = chdir("/"); }

void release_memory() { malloc_trim(0); }

Strings fixed_drives() { return {}; }

std::string waking_id() {
  timespec since_boot{};
  timespec awake{};
  clock_gettime(CLOCK_MONOTONIC, &awake);
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  const std::int64_t asleep_ms =
      ((since_boot.tv_sec - awake.tv_sec) * 1000) + ((since_boot.tv_nsec - awake.tv_nsec) / 1'000'000);
  return setting_in("/proc/sys/kernel/random", "boot_id") + " " + std::to_string(asleep_ms / 2000);
}

LoaderDefaults loader_defaults(Disk& disk) {
  const std::string processor = kernel().machine;
  const std::string multiarch = "lib/" + processor + "-linux-gnu";
  LoaderDefaults defaults{.cache_file = "/etc/ld.so.cache", .platform_token = processor};
  if (disk.is_file("/usr/" + multiarch + "/libc.so.6") || disk.is_file("/" + multiarch + "/libc.so.6")) {
    defaults.folders = {"/" + multiarch, "/usr/" + multiarch, "/lib", "/usr/lib"};
    defaults.lib_token = multiarch;
  } else {
    defaults.folders = {"/lib64", "/usr/lib64"};
    defaults.lib_token = "lib64";
  }
  return defaults;
}

Hardware gpu_hardware() {
  // Under WSL 2 there is no card on the bus. Windows lends its driver's library if it has one.
  const bool wsl = real_disk().stat("/dev/dxg").kind != FileKind::Absent;
  return {.has_gpu = std::ranges::any_of(real_disk().glob("/sys/bus/pci/devices", "*"), is_usable_gpu) ||
                     (wsl && real_disk().is_file("/usr/lib/wsl/lib/libcuda.so.1")),
          .kernel_driver = setting_in("/sys/module/nvidia", "version"),
          .wsl = wsl,
          .profiling_restricted =
              field_of(setting_in("/proc/driver/nvidia", "params"), "RmProfilingAdminOnly", ':') == "1"};
}

bool gpu_may_be_asleep() {
  return std::ranges::any_of(real_disk().glob("/sys/bus/pci/devices", "*"), [](const std::string& device) {
    return is_usable_gpu(device) && setting_in(device, "power/runtime_status") == "suspended";
  });
}

Strings driver_paths() { return {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/dxg"}; }

bool on_battery() {
  return std::ranges::any_of(real_disk().glob("/sys/class/power_supply", "*"), [](const std::string& supply) {
    return setting_in(supply, "type") == "Battery" && setting_in(supply, "scope") != "Device" &&
           setting_in(supply, "status") == "Discharging";
  });
}

Result<Done> edit_user_path(const std::function<void(Strings&)>&) {
  return Error{"only Windows has a registry"};
}

std::string registry_bytes(const std::string&, const std::string&) { return {}; }

Result<Done> set_registry_value(const std::string&, const std::string&, const std::string&) {
  return Error{"only Windows has a registry"};
}

std::string local_time(Time time, const char* format) {
  const std::time_t seconds = system_clock::to_time_t(time);
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace gpuvigil::os
