#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "base/time.hpp"

/// A call into a network or FUSE file system whose server is gone neither fails nor can be interrupted.
/// So work that may meet one runs on a thread of its own, which is abandoned if a call of `real_disk`
/// stays out too long. Should that call ever return, it throws, and the work unwinds without touching
/// anything of its caller's. Until then the folder is known to hang, and no call is made into it.
namespace gpuvigil::os {

/// Gives the folder that hung, if one did and so ended the work.
std::optional<std::string> first_hang(Duration patience, const std::function<void()>& work);

/// After each hang, starts the work again with that folder absent. Gives those that it had to do without.
Strings despite_hangs(const std::function<void()>& work);

/// For another call than the disk's, within such work. `call` must own all that it uses. It is not made
/// if `path` is in a folder that hangs.
void may_hang(const std::string& path, const std::function<void()>& call);

/// For the child of a fork, in which no other thread is left to give up a lock.
void stop_timing_calls();

}  // namespace gpuvigil::os
