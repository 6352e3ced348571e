#include "os/windows/win32.hpp"

#include <sddl.h>
#include <shellapi.h>

#include <array>

#include "base/paths.hpp"

namespace gpuvigil::os {

std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(),
                                  static_cast<int>(wide.size())));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(text.size() * 3, '\0');
  bytes.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                                   static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

std::wstring long_path(const std::string& path) {
  if (!paths::is_windows(path) || path.starts_with(R"(\\?\)")) return widen(path);
  // Merely looking at one of these starts the WSL distribution.
  const std::string folded = paths::folded(path);
  if (folded.starts_with("//wsl$") || folded.starts_with("//wsl.localhost")) return {};
  const std::string tidy = paths::tidy(path);
  return widen(tidy[1] == ':' ? R"(\\?\)" + tidy : R"(\\?\UNC)" + tidy.substr(1));
}

std::string error_text(DWORD code) {
  std::array<wchar_t, 512> text{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0, text.data(),
                 static_cast<DWORD>(text.size()), nullptr);
  return trim(narrow(text.data()), " .\r\n") + " (error " + std::to_string(code) + ")";
}

Strings split_command_line(const std::wstring& line) {
  int count = 0;
  wchar_t** words = line.empty() ? nullptr : CommandLineToArgvW(line.c_str(), &count);
  Strings command;
  for (int i = 0; words != nullptr && i < count; ++i) command.push_back(narrow(words[i]));
  LocalFree(static_cast<void*>(words));
  return command;
}

std::string user_of(HANDLE process) {
  HANDLE opened = nullptr;
  if (OpenProcessToken(process, TOKEN_QUERY, &opened) == 0) return {};
  const OwnedHandle token(opened);
  struct {
    TOKEN_USER user;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> room;
  } answer{};
  DWORD size = 0;
  wchar_t* text = nullptr;
  if (GetTokenInformation(token.get(), TokenUser, &answer, sizeof answer, &size) == 0 ||
      ConvertSidToStringSidW(answer.user.User.Sid, &text) == 0) {
    return {};
  }
  std::string identifier = narrow(text);
  LocalFree(text);
  return identifier;
}

}  // namespace gpuvigil::os
