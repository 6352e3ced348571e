#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/text.hpp"

/// Keeping other people's programs, such as an installer or a test, from changing certain files.
namespace gpuvigil::os {

enum class Touch {
  Write,  ///< The file's content, mode or times are changed in place, and so under all its names.
  Entry,  ///< A name is made, removed or renamed.
  Start,  ///< The file is run as a program.
};

/// Is given the real path before the call is made. If it gives false, the call fails as it would on a
/// read-only file system.
using Guard = std::function<bool(Touch touch, const std::string& path)>;

/// Whether `guarded` has any effect here. It needs Linux 5.5, and no other supervisor of system calls.
bool can_guard();
/// Does the work, and asks `guard` about the calls of every process that the work starts.
void guarded(const Guard& guard, const std::function<void()>& work);

/// While it lives, no program can open the files for writing under any of their names. They can still be
/// renamed and deleted.
class WriteBan {
 public:
  virtual ~WriteBan() = default;
};

/// Null unless the system has such a thing, as Windows does.
std::unique_ptr<WriteBan> ban_writes(const Strings& files);

}  // namespace gpuvigil::os
