#include "os/system.hpp"

#include <windows.h>
// After windows.h:
#include <cfgmgr32.h>
#include <setupapi.h>
#include <shlobj.h>

#include <array>
#include <ctime>

#include "base/paths.hpp"
#include "base/version.hpp"
#include "os/process.hpp"
#include "os/windows/registry.hpp"

namespace gpuvigil::os {
namespace {

/// The variable outranks Windows' own answer, as it does for Python and its tools.
std::string known_folder(const char* variable, int id) {
  const std::string chosen = value_of(own_variables(), variable);
  if (paths::is_windows(chosen)) return paths::tidy(chosen);
  std::array<wchar_t, MAX_PATH> path{};
  SHGetFolderPathW(nullptr, id, nullptr, 0, path.data());
  return narrow(path.data());
}

std::string device_property(HDEVINFO devices, SP_DEVINFO_DATA& device, DWORD property) {
  std::wstring text(2048, L'\0');
  DWORD bytes = 0;
  if (SetupDiGetDeviceRegistryPropertyW(devices, &device, property, nullptr,
                                        reinterpret_cast<BYTE*>(text.data()), 4096, &bytes) == 0)
    return {};
  return trim(replace_all(narrow({text.data(), bytes / 2}), {"\0", 1}, " "));
}

/// Windows' 31.0.15.3623 is NVIDIA's 536.23: the last five digits.
std::string nvidia_version(const Version& version) {
  if (version.size() != 4) return {};
  const std::string digits = std::to_string(100000 + (version[2] % 10 * 10000) + version[3]);
  return digits.substr(1, 3) + "." + digits.substr(4);
}

}  // namespace

Platform platform() { return Platform::Windows; }

std::string message_locale() {
  std::array<wchar_t, LOCALE_NAME_MAX_LENGTH> name{};
  LCIDToLocaleName(GetUserDefaultUILanguage(), name.data(), LOCALE_NAME_MAX_LENGTH, 0);
  return narrow(name.data());
}

std::string temporary_folder() {
  std::wstring folder(MAX_PATH + 1, L'\0');
  folder.resize(GetTempPathW(static_cast<DWORD>(folder.size()), folder.data()));
  return narrow(folder);
}

User current_user() {
  return {value_of(own_variables(), "USERNAME"), known_folder("USERPROFILE", CSIDL_PROFILE), ""};
}

UserFolders user_folders() {
  const std::string local = known_folder("LOCALAPPDATA", CSIDL_LOCAL_APPDATA);
  return {paths::join(known_folder("APPDATA", CSIDL_APPDATA), "gpuvigil"),
          paths::join(local, "gpuvigil/state"), paths::join(local, "gpuvigil/cache")};
}

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = 256;
  GetComputerNameW(name.data(), &size);
  return narrow(name.data());
}

std::string current_folder() {
  std::wstring path(32768, L'\0');
  path.resize(GetCurrentDirectoryW(static_cast<DWORD>(path.size()), path.data()));
  return narrow(path);
}

void leave_current_folder() { SetCurrentDirectoryW(widen(value_of(own_variables(), "SYSTEMROOT")).c_str()); }

void release_memory() { HeapCompact(GetProcessHeap(), 0); }

Strings fixed_drives() {
  Strings roots;
  for (char letter = 'C'; letter <= 'Z'; ++letter) {
    const std::string root = std::string(1, letter) + ":\\";
    if (GetDriveTypeW(widen(root).c_str()) == DRIVE_FIXED) roots.push_back(root);
  }
  return roots;
}

std::string waking_id() {
  // The time of the start and the time spent asleep, coarsely, so that they hold still.
  ULONGLONG awake = 0;
  QueryUnbiasedInterruptTime(&awake);
  const auto since_boot = static_cast<std::int64_t>(GetTickCount64());
  return std::to_string((now().time_since_epoch().count() - since_boot) / 60'000) + " " +
         std::to_string((since_boot - static_cast<std::int64_t>(awake / 10'000)) / 2000);
}

bool gpu_may_be_asleep() { return true; }

LoaderDefaults loader_defaults(Disk& /*disk*/) { return {}; }

Hardware gpu_hardware() {
  Hardware hardware;
  // Of any class: without its driver a card is not yet a display adapter.
  HDEVINFO devices = SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES | DIGCF_PRESENT);
  if (devices == INVALID_HANDLE_VALUE) return hardware;
  SP_DEVINFO_DATA device{.cbSize = sizeof device};
  for (DWORD index = 0; SetupDiEnumDeviceInfo(devices, index, &device) != 0; ++index) {
    const std::string ids = upper(device_property(devices, device, SPDRP_HARDWAREID));
    if (!contains(ids, "VEN_10DE") || !contains(ids, "&CC_03")) continue;
    ULONG status = 0;
    ULONG problem = 0;
    CM_Get_DevNode_Status(&status, &problem, device.DevInst, 0);
    if (problem == CM_PROB_DISABLED) continue;  // Switched off, which is not broken.
    hardware.has_gpu = true;
    const StringMap driver = read_key(R"(HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Class\)" +
                                      device_property(devices, device, SPDRP_DRIVER))
                                 .values;
    if (contains(upper(value_of(driver, "PROVIDERNAME")), "NVIDIA")) {
      hardware.kernel_driver = nvidia_version(Version(value_of(driver, "DRIVERVERSION")));
    }
  }
  SetupDiDestroyDeviceInfoList(devices);
  DWORD admin_only = 0;
  DWORD size = sizeof admin_only;
  RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Services\nvlddmkm\Global\NVTweak)",
               L"RmProfilingAdminOnly", RRF_RT_REG_DWORD, nullptr, &admin_only, &size);
  hardware.profiling_restricted = admin_only != 0;  // If the value is absent, that says nothing.
  return hardware;
}

// The driver brings nvcuda.dll, which every scan looks for anyway.
Strings driver_paths() { return {}; }

bool on_battery() {
  SYSTEM_POWER_STATUS power{};
  return GetSystemPowerStatus(&power) != 0 && power.ACLineStatus == 0;
}

std::string local_time(Time time, const char* format) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  localtime_s(&parts, &seconds);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace gpuvigil::os
