#pragma once

#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace gpuvigil::os {

constexpr DWORD share_everything = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

/// Null for either of Windows' two ways to say that there is no handle.
inline OwnedHandle own(HANDLE handle) {
  return OwnedHandle(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);
/// The form of a path that has no limit on its length. Empty for one that must not be touched.
std::wstring long_path(const std::string& path);
std::string error_text(DWORD code = GetLastError());
Strings split_command_line(const std::wstring& line);
/// The security identifier of the user that a process runs as; empty if that cannot be seen.
std::string user_of(HANDLE process);

/// A reader, or a virus scanner, may have the file open for a moment. Gives the last error.
template <class Attempt>
DWORD patiently(Attempt attempt) {
  for (int tries = 1;; ++tries) {
    if (attempt()) return ERROR_SUCCESS;
    const DWORD error = GetLastError();
    if (tries == 10 || (error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED)) return error;
    Sleep(20);
  }
}

constexpr std::int64_t ticks_to_1970 = 116'444'736'000'000'000;

inline std::uint64_t joined(DWORD high, DWORD low) { return std::uint64_t{high} << 32 | low; }

/// Since 1970.
inline std::int64_t nanoseconds_of(FILETIME time) {
  const auto ticks = static_cast<std::int64_t>(joined(time.dwHighDateTime, time.dwLowDateTime));
  return std::clamp<std::int64_t>(ticks - ticks_to_1970, 0, INT64_MAX / 100) * 100;
}

}  // namespace gpuvigil::os
