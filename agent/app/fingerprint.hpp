#pragma once

#include <string>

#include "os/recording_disk.hpp"

namespace gpuvigil {

/// All that a job's last result rests on, in a cache file. Without the file, things only take longer.
struct SavedFingerprint {
  std::string question;  ///< A digest of what was asked, and of whatever mattered that is not on disk.
  std::string answer;    ///< The fingerprint that the agent was given.
  std::string stamps;    ///< Encoded.

  /// Empty if the file is absent or not whole.
  static SavedFingerprint load(const std::string& file);
  void save(const std::string& file) const;
  /// False also if reading one of the files hangs.
  bool answers(const std::string& asked) const;
};

}  // namespace gpuvigil
