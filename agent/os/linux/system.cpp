#include "os/system.hpp"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "base/paths.hpp"
#include "base/version.hpp"
#include "os/disk.hpp"
#include "os/linux/hardware.hpp"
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
  passwd fields{};
  std::array<char, 16384> texts{};
  passwd* entry = nullptr;
  if (getpwuid_r(getuid(), &fields, texts.data(), texts.size(), &entry) == 0 && entry != nullptr) {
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
#ifdef __x86_64__
  // A level is known by the last of the instructions that it added.
  const std::map<int, bool> levels = {{2, __builtin_cpu_supports("sse4.2")},
                                      {3, __builtin_cpu_supports("avx2")},
                                      {4, __builtin_cpu_supports("avx512vl")}};
  for (const auto& [level, is_supported] : levels) {
    if (is_supported && Version(gnu_get_libc_version()) >= Version("2.33"))
      defaults.hwcaps.insert(defaults.hwcaps.begin(), "x86-64-v" + std::to_string(level));
  }
#endif
  return defaults;
}

Hardware gpu_hardware() { return linux_hardware(real_disk()); }

bool gpu_may_be_asleep() {
  return std::ranges::any_of(real_disk().glob("/sys/bus/pci/devices", "*"), [](const std::string& device) {
    return is_usable_gpu(real_disk(), device) && setting_in(device, "power/runtime_status") == "suspended";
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
