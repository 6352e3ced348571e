#pragma once

#include <string>

#include "messages/result.hpp"

namespace gpuvigil::os {

/// A library loaded into this process for good. NVIDIA's are loaded only by the driver probe's child.
class SharedLibrary {
 public:
  static Result<SharedLibrary> load(const std::string& path);

  /// Null if the library has no such function.
  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace gpuvigil::os
