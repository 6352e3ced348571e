#include "os/windows/registry.hpp"

#include "os/system.hpp"

namespace gpuvigil::os {
namespace {

constexpr DWORD longest_value = 65536;  // Twice what a variable can hold.

/// Under HKEY_CURRENT_USER. An empty text removes the value.
LSTATUS write_value(const std::wstring& key, const std::wstring& name, DWORD type, const std::wstring& text) {
  if (!text.empty()) {
    return RegSetKeyValueW(HKEY_CURRENT_USER, key.c_str(), name.c_str(), type, text.c_str(),
                           static_cast<DWORD>((text.size() + 1) * sizeof(wchar_t)));
  }
  const LSTATUS result = RegDeleteKeyValueW(HKEY_CURRENT_USER, key.c_str(), name.c_str());
  return result == ERROR_FILE_NOT_FOUND ? ERROR_SUCCESS : result;
}

}  // namespace

OwnedKey open_key(const std::string& key) {
  HKEY root = key.starts_with("HKEY_CURRENT_USER") ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE;
  HKEY opened = nullptr;
  return OwnedKey(RegOpenKeyExW(root, widen(after(key, "\\")).c_str(), 0, KEY_READ, &opened) == ERROR_SUCCESS
                      ? opened
                      : nullptr);
}

RegistryKey read_key(const std::string& key) {
  RegistryKey content;
  const OwnedKey opened = open_key(key);
  if (!opened) return content;
  std::wstring name(longest_value, L'\0');
  std::wstring data(longest_value, L'\0');
  for (DWORD index = 0;; ++index) {
    DWORD name_size = 16384;
    DWORD bytes = longest_value * sizeof(wchar_t);
    DWORD type = 0;
    const LSTATUS result = RegEnumValueW(opened.get(), index, name.data(), &name_size, nullptr, &type,
                                         reinterpret_cast<BYTE*>(data.data()), &bytes);
    if (result != ERROR_SUCCESS && result != ERROR_MORE_DATA) break;
    if (result != ERROR_SUCCESS || (type != REG_SZ && type != REG_EXPAND_SZ)) continue;
    const std::string label = upper(narrow({name.data(), name_size}));
    content.values[label] = before(narrow({data.data(), bytes / sizeof(wchar_t)}), {"\0", 1});
    if (type == REG_EXPAND_SZ) content.expandable.push_back(label);
  }
  for (DWORD index = 0; RegEnumKeyW(opened.get(), index, name.data(), 256) == ERROR_SUCCESS; ++index) {
    content.subkeys.push_back(narrow(name.c_str()));
  }
  return content;
}

Result<Done> set_registry_value(const std::string& key, const std::string& name, const std::string& text) {
  const LSTATUS result = write_value(widen(after(key, "\\")), widen(name), REG_SZ, widen(text));
  if (result != ERROR_SUCCESS) return Error{"cannot write " + key + ": " + error_text(result)};
  return Done{};
}

std::string registry_bytes(const std::string& key, const std::string& name) {
  std::string bytes(longest_value, '\0');
  DWORD count = longest_value;
  const LSTATUS result = RegGetValueW(HKEY_CURRENT_USER, widen(after(key, "\\")).c_str(), widen(name).c_str(),
                                      RRF_RT_REG_BINARY, nullptr, bytes.data(), &count);
  return bytes.substr(0, result == ERROR_SUCCESS ? count : 0);
}

Result<Done> edit_user_path(const std::function<void(Strings&)>& edit) {
  // A value that could not be read must never be taken for an empty one, and then overwritten.
  std::wstring old(longest_value, L'\0');
  DWORD bytes = longest_value * sizeof(wchar_t);
  DWORD type = REG_EXPAND_SZ;
  const LSTATUS read =
      RegGetValueW(HKEY_CURRENT_USER, L"Environment", L"Path",
                   RRF_RT_REG_SZ | RRF_RT_REG_EXPAND_SZ | RRF_NOEXPAND, &type, old.data(), &bytes);
  if (read != ERROR_SUCCESS && read != ERROR_FILE_NOT_FOUND)
    return Error{"cannot read your PATH: " + error_text(read)};
  old.resize(old.find(L'\0'));
  if (widen(narrow(old)) != old)
    return Error{"your PATH holds text that is not Unicode, and was left as it is"};

  Strings entries = split(narrow(old), ';');
  edit(entries);
  const std::wstring now = widen(join(entries, ";"));
  if (now == old) return Done{};
  if (now.size() >= 32767) return Error{"your PATH would pass Windows' limit of 32,767 characters"};
  const LSTATUS written =
      write_value(L"Environment", L"Path", read == ERROR_SUCCESS ? type : REG_EXPAND_SZ, now);
  if (written != ERROR_SUCCESS) return Error{"cannot write your PATH: " + error_text(written)};
  SendMessageTimeoutW(HWND_BROADCAST, WM_SETTINGCHANGE, 0, reinterpret_cast<LPARAM>(L"Environment"),
                      SMTO_ABORTIFHUNG, 2000, nullptr);
  return Done{};
}

}  // namespace gpuvigil::os
