#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "os/disk.hpp"
#include "os/windows/win32.hpp"

namespace gpuvigil::os {

struct KeyCloser {
  void operator()(HKEY key) const { RegCloseKey(key); }
};
using OwnedKey = std::unique_ptr<std::remove_pointer_t<HKEY>, KeyCloser>;

/// For reading and for being notified. Null if there is no such key.
OwnedKey open_key(const std::string& key);
RegistryKey read_key(const std::string& key);

}  // namespace gpuvigil::os
