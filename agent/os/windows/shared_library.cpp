#include "os/shared_library.hpp"

#include "os/windows/win32.hpp"

namespace gpuvigil::os {

Result<SharedLibrary> SharedLibrary::load(const std::string& path) {
  HMODULE handle = LoadLibraryExW(widen(path).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (handle == nullptr) return Error{error_text()};
  return SharedLibrary(handle);
}

void* SharedLibrary::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace gpuvigil::os
