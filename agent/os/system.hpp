#pragma once

#include <functional>
#include <string>

#include "base/time.hpp"
#include "messages/result.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil::os {

struct User {
  std::string name;
  std::string home;
  std::string shell;
};

/// gpuvigil's folders, in the platform's places, for one user's settings, lasting state and cache.
struct UserFolders {
  std::string config;
  std::string state;
  std::string cache;
};

/// Where this distribution's loader looks when nothing else names a folder.
struct LoaderDefaults {
  std::string cache_file;
  Strings folders;
  std::string lib_token;       ///< What $LIB stands for.
  std::string platform_token;  ///< What $PLATFORM stands for.
  Strings hwcaps;  ///< The folders under glibc-hwcaps that this processor can use, the best first.
};

Platform platform();
User current_user();
UserFolders user_folders();
std::string host_name();
/// The locale of the user's messages, such as "zh_CN.UTF-8".
std::string message_locale();
/// Where programs keep their temporary files.
std::string temporary_folder();
std::string current_folder();
/// Moves this process to where it keeps no folder of the user's from being deleted.
void leave_current_folder();
/// Gives the memory that was freed back to the system.
void release_memory();
/// The roots of Windows' local drives.
Strings fixed_drives();
/// Differs after each start of the machine, and after each resume.
std::string waking_id();
class Disk;
LoaderDefaults loader_defaults(Disk& disk);
Hardware gpu_hardware();
/// Paths that come or go with the kernel's driver.
Strings driver_paths();
bool on_battery();

/// Whether asking the driver may power a GPU up. On Windows that cannot be told, so it may.
bool gpu_may_be_asleep();
/// Rewrites the user's own PATH in Windows' registry, and tells running programs. `edit` gets its
/// entries as they are written, %NAME% and all.
Result<Done> edit_user_path(const std::function<void(Strings& entries)>& edit);
/// Sets a text value in a key under HKEY_CURRENT_USER. An empty text removes it.
Result<Done> set_registry_value(const std::string& key, const std::string& name, const std::string& text);
/// The bytes of a binary value there; empty if there is none.
std::string registry_bytes(const std::string& key, const std::string& name);

Time now();
/// Time that never jumps, from an arbitrary start.
Duration monotonic();
/// In the user's time zone, with strftime's `format`.
std::string local_time(Time time, const char* format);

}  // namespace gpuvigil::os
