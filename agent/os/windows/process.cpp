#include "os/process.hpp"

#include <windows.h>
// After windows.h:
#include <psapi.h>
#include <shellapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#include "base/paths.hpp"
#include "os/windows/win32.hpp"

namespace gpuvigil::os {
namespace {

/// Another process's command line, folder and variables, which only its own memory holds.
class ProcessMemory {
 public:
  explicit ProcessMemory(int id)
      : process_(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ, FALSE, id)) {
    DWORD status = 0;
    if (!process_ || GetExitCodeProcess(process_.get(), &status) == 0 || status != STILL_ACTIVE) return;
    if (NtQueryInformationProcess(process_.get(), ProcessBasicInformation, &basics_, sizeof basics_,
                                  nullptr) != 0)
      return;
    parameters_ =
        value<char*>(reinterpret_cast<char*>(basics_.PebBaseAddress) + offsetof(PEB, ProcessParameters));
  }

  explicit operator bool() const { return parameters_ != nullptr; }
  int parent() const { return static_cast<int>(basics_.InheritedFromUniqueProcessId); }
  std::wstring command_line() const { return text(value<UNICODE_STRING>(parameters_ + command_line_at)); }
  std::wstring folder() const { return text(value<UNICODE_STRING>(parameters_ + folder_at)); }

  std::wstring variables() const {
    const auto* block = value<wchar_t*>(parameters_ + variables_at);
    // A page at a time, since the end of the block is not known.
    std::wstring all;
    while (all.size() < 131072 && all.find(std::wstring(2, L'\0')) == std::wstring::npos) {
      const wchar_t* next = block + all.size();
      const std::wstring page = text(next, (4096 - (reinterpret_cast<std::uintptr_t>(next) % 4096)) / 2);
      if (page.empty()) break;
      all += page;
    }
    return all;
  }

 private:
  // Within RTL_USER_PROCESS_PARAMETERS, on 64 bits.
  static constexpr int folder_at = 0x38;
  static constexpr int command_line_at = 0x70;
  static constexpr int variables_at = 0x80;

  template <class T>
  T value(const void* address) const {
    T result{};
    ReadProcessMemory(process_.get(), address, static_cast<void*>(&result), sizeof(T), nullptr);
    return result;
  }
  std::wstring text(const wchar_t* address, size_t count) const {
    std::wstring result(count, L'\0');
    return ReadProcessMemory(process_.get(), address, result.data(), count * 2, nullptr) != 0 ? result : L"";
  }
  std::wstring text(const UNICODE_STRING& counted) const { return text(counted.Buffer, counted.Length / 2); }

  /// PROCESS_BASIC_INFORMATION, whose fields the compilers' headers name differently.
  struct Basics {
    LONG_PTR ExitStatus;
    void* PebBaseAddress;
    ULONG_PTR AffinityMask;
    LONG_PTR BasePriority;
    ULONG_PTR UniqueProcessId;
    ULONG_PTR InheritedFromUniqueProcessId;
  };

  OwnedHandle process_;
  Basics basics_{};
  char* parameters_ = nullptr;
};

std::optional<FILETIME> creation_of(int id) {
  const OwnedHandle process =
      own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(id)));
  FILETIME created{};
  FILETIME unused{};
  if (GetProcessTimes(process.get(), &created, &unused, &unused, &unused) == 0) return std::nullopt;
  return created;
}

StringMap variables_in(std::wstring_view block) {
  StringMap variables;
  for (const std::string& each : split(narrow(block), '\0')) {
    if (each.empty()) break;
    if (each[0] != '=') variables.emplace(upper(before(each, "=")), after(each, "="));
  }
  return variables;
}

}  // namespace

std::optional<ProcessInfo> process(int id) {
  const ProcessMemory memory(id);
  if (!memory) return std::nullopt;
  return ProcessInfo{id, memory.parent(), split_command_line(memory.command_line())};
}

std::vector<ProcessInfo> processes() {
  std::vector<ProcessInfo> all;
  const OwnedHandle list = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(list.get(), &entry); more != 0;
       more = Process32NextW(list.get(), &entry)) {
    all.push_back({static_cast<int>(entry.th32ProcessID),
                   static_cast<int>(entry.th32ParentProcessID),
                   {narrow(entry.szExeFile)}});
  }
  return all;
}

StringMap variables_of(int id) {
  const ProcessMemory memory(id);
  return memory ? variables_in(memory.variables()) : StringMap();
}

std::string folder_of(int id) {
  const ProcessMemory memory(id);
  return memory ? paths::tidy(narrow(memory.folder())) : "";
}

std::optional<Time> start_of_own(int id) {
  const OwnedHandle process =
      own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(id)));
  const auto created = creation_of(id);
  DWORD status = 0;
  if (!process || !created || GetExitCodeProcess(process.get(), &status) == 0 || status != STILL_ACTIVE ||
      user_of(process.get()) != user_of(GetCurrentProcess()))
    return std::nullopt;
  return Time(Duration(nanoseconds_of(*created) / 1'000'000));
}

std::vector<LoadedFile> libraries_of(int id) {
  const OwnedHandle process =
      own(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(id)));
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  if (!process || K32EnumProcessModules(process.get(), modules.data(),
                                        static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &bytes) == 0)
    return {};
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  std::vector<LoadedFile> libraries;
  std::wstring name(32768, L'\0');
  const auto room = static_cast<DWORD>(name.size());
  for (HMODULE module : modules) {
    const std::string path =
        narrow({name.data(), K32GetModuleFileNameExW(process.get(), module, name.data(), room)});
    // A loaded DLL cannot be deleted, so installers rename it or its folder, and its mapping follows.
    const std::string now_at =
        lower(narrow({name.data(), K32GetMappedFileNameW(process.get(), module, name.data(), room)}));
    const std::string installed = after(lower(path), "site-packages");
    libraries.push_back({path, !installed.empty() && !now_at.empty() && !now_at.ends_with(installed)});
  }
  return libraries;
}

bool has_that_parent(const ProcessInfo& process) {
  const auto parent = creation_of(process.parent);
  const auto child = creation_of(process.id);
  return parent && child && CompareFileTime(&*parent, &*child) <= 0;
}

std::string own_program() {
  std::wstring path(32768, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return narrow(path);
}

std::string program_for_users() {
  const std::string own = own_program();
  return lower(paths::name(own)) == "gpuvigilw.exe" ? paths::join(paths::parent(own), "gpuvigil.exe") : own;
}

StringMap own_variables() {
  wchar_t* block = GetEnvironmentStringsW();
  const wchar_t* end = block;
  while (*end != 0) end += wcslen(end) + 1;
  StringMap variables = variables_in({block, static_cast<size_t>(end - block)});
  FreeEnvironmentStringsW(block);
  std::wstring windows(MAX_PATH, L'\0');
  windows.resize(GetSystemWindowsDirectoryW(windows.data(), MAX_PATH));
  variables.emplace("SYSTEMROOT", narrow(windows));
  return variables;
}

// libuv starts its children in a job that ends with the parent.
void end_with_parent() {}

bool open_in_browser(const std::string& address) {
  return reinterpret_cast<INT_PTR>(
             ShellExecuteW(nullptr, L"open", widen(address).c_str(), nullptr, nullptr, SW_SHOWNORMAL)) > 32;
}

}  // namespace gpuvigil::os
