#include "os/system.hpp"

namespace gpuvigil::os {

Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Duration monotonic() {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace gpuvigil::os
