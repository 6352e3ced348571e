#include "os/console.hpp"

#include "os/process.hpp"
#include "os/windows/win32.hpp"

namespace gpuvigil::os {

Strings start_process(int, char**) {
  // No dialog for a DLL that is missing or a probe that crashes. Children inherit this.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  // Whoever reads this process's output must not have to wait for its children.
  for (const DWORD standard : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    SetHandleInformation(GetStdHandle(standard), HANDLE_FLAG_INHERIT, 0);
  }
  Strings words = split_command_line(GetCommandLineW());
  if (!words.empty()) words.erase(words.begin());
  return words;
}

void write_text(Stream stream, std::string_view text) {
  HANDLE handle = GetStdHandle(stream == Stream::Output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD done = 0;
  if (GetConsoleMode(handle, &done) != 0) {
    const std::wstring wide = widen(text);
    WriteConsoleW(handle, wide.data(), static_cast<DWORD>(wide.size()), &done, nullptr);
  } else {
    WriteFile(handle, text.data(), static_cast<DWORD>(text.size()), &done, nullptr);
  }
}

bool input_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
}

std::string read_input(size_t limit) {
  std::string bytes(limit, '\0');
  HANDLE handle = GetStdHandle(STD_INPUT_HANDLE);
  size_t size = 0;
  DWORD count = 0;
  while (size < limit &&
         ReadFile(handle, &bytes[size], static_cast<DWORD>(std::min<size_t>(limit - size, 16384)), &count,
                  nullptr) != 0 &&
         count > 0)
    size += count;
  return bytes.substr(0, size);
}

std::string from_utf16(std::string_view bytes) {
  std::wstring wide(bytes.size() / 2, L'\0');
  bytes.copy(reinterpret_cast<char*>(wide.data()), wide.size() * 2);
  return narrow(wide.erase(0, 1));
}

bool is_terminal(Stream stream) {
  HANDLE handle = GetStdHandle(stream == Stream::Output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) != 0 &&
         SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void alert(const std::string& text) {
  MessageBoxW(nullptr, widen(text).c_str(), L"gpuvigil", MB_OK | MB_ICONERROR);
}

Shell calling_shell() {
  const std::vector<ProcessInfo> all = processes();
  int id = static_cast<int>(GetCurrentProcessId());
  for (int generation = 0; generation < 8; ++generation) {
    const ProcessInfo* found = first_where(all, [&](const ProcessInfo& each) { return each.id == id; });
    if (found == nullptr) break;
    const std::string program = lower(found->command[0]);
    if (program == "cmd.exe") return Shell::Cmd;
    if (program == "powershell.exe" || program == "pwsh.exe") break;
    id = found->parent;
  }
  return Shell::PowerShell;
}

}  // namespace gpuvigil::os
