#include "os/linux/sd_bus.hpp"

#include <spdlog/spdlog.h>

#include "os/shared_library.hpp"

namespace gpuvigil::os {

bool load_sd_bus() {
  const auto library = SharedLibrary::load("libsystemd.so.0");
  std::string problem = library ? "" : library.error().message.str();
  const auto find = [&]<class Signature>(Signature*& pointer, const std::string& name) {
    if (!problem.empty()) return;
    pointer = library->function<Signature>(name.c_str());
    if (pointer == nullptr) problem = "libsystemd is too old to have " + name;
  };
#define GPUVIGIL_FIND(name) find(name, #name);
  GPUVIGIL_SD_BUS_FUNCTIONS(GPUVIGIL_FIND)
#undef GPUVIGIL_FIND
  if (!problem.empty()) spdlog::info("There will be no icon and no toasts: {}", problem);
  return problem.empty();
}

}  // namespace gpuvigil::os
