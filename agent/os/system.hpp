#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "model/time.hpp"

namespace gpuvigil::os {

struct User {
  std::string name;
  std::string home;
  std::string shell;
};

/// The platform's folders for one user's settings, lasting state and cache.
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
};

User current_user();
UserFolders user_folders();
std::string host_name();
std::string current_folder();
/// Differs after each start of the machine.
std::string boot_id();
LoaderDefaults loader_defaults();
Hardware gpu_hardware();
/// Paths that come or go with the kernel's driver.
Strings driver_paths();
bool on_battery();
/// Whether standard output is a terminal.
bool output_is_terminal();

Time now();
/// Time that never jumps, from an arbitrary start.
Duration monotonic();
/// In the user's time zone, with strftime's `format`.
std::string local_time(Time time, const char* format);

}  // namespace gpuvigil::os
