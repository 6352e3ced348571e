#include "os/shared_library.hpp"

#include <dlfcn.h>

namespace gpuvigil::os {

Result<SharedLibrary> SharedLibrary::load(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return Error{dlerror()};
  return SharedLibrary(handle);
}

void* SharedLibrary::symbol(const char* name) const { return dlsym(handle_, name); }

}  // namespace gpuvigil::os
