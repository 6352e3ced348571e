#pragma once

#include <string>

#include "os/recording_disk.hpp"

namespace gpuvigil {

/// An answer in a cache file, with all that it rests on. Without the file, things only take longer.
struct Saved {
  std::string question;  ///< A digest of what was asked, and of whatever mattered that is not on disk.
  std::string answer;    ///< One line.
  std::string stamps;    ///< Encoded.

  /// Empty if the file is absent or not whole.
  static Saved load(const std::string& file);
  void save(const std::string& file) const;
  /// False also if reading one of the files hangs.
  bool answers(const std::string& asked) const;
};

}  // namespace gpuvigil
