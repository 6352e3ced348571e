#include "os/watcher.hpp"

#include "os/disk.hpp"

namespace gpuvigil::os {

bool Watch::wants(const FileEvent& event) const {
  if (event.name == "__pycache__") return false;
  return event.name.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return fits(pattern, event.name, event.is_folder);
         });
}

}  // namespace gpuvigil::os
