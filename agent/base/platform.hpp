#pragma once

namespace gpuvigil {

/// The system that a path, a snapshot or a command is meant for. Above `os/` it is a plain value, so
/// what is particular to Windows can be tested anywhere.
enum class Platform { Linux, Windows };

/// The variable that adds folders to the search for libraries.
inline const char* library_variable(Platform platform) {
  return platform == Platform::Windows ? "PATH" : "LD_LIBRARY_PATH";
}

}  // namespace gpuvigil
