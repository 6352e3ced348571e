#include "os/guard.hpp"

#include "os/windows/win32.hpp"

namespace gpuvigil::os {
namespace {

struct UnsharedHandles final : WriteBan {
  std::vector<OwnedHandle> handles;
};

}  // namespace

bool can_guard() { return false; }

void guarded(const Guard& /*guard*/, const std::function<void()>& work) { work(); }

std::unique_ptr<WriteBan> ban_writes(const Strings& files) {
  auto ban = std::make_unique<UnsharedHandles>();
  for (const std::string& file : files) {
    OwnedHandle handle =
        own(CreateFileW(long_path(file).c_str(), FILE_READ_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                        OPEN_EXISTING, 0, nullptr));
    if (!handle) return nullptr;
    ban->handles.push_back(std::move(handle));
  }
  return ban;
}

}  // namespace gpuvigil::os
