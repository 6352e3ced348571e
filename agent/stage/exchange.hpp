#pragma once

#include <string>
#include <vector>

#include "messages/result.hpp"
#include "os/file_system.hpp"

namespace gpuvigil {

/// One file or folder that changes places with another. All three paths are on one volume.
struct Swap {
  std::string path;
  std::string incoming;  ///< What is to take its place. If nothing is there, the path is only taken away.
  std::string outgoing;  ///< Where what is at the path goes, if anything is.
  /// The fingerprint that the path must still have, lest another's change be lost. Empty for an absent one.
  std::string expected;
};

/// Makes all the swaps or none. If this process is killed or the power fails meanwhile, `journal` is left for
/// `reverse_exchange`.
Result<Done> swap_all(os::FileSystem& files, const std::vector<Swap>& swaps, const std::string& journal);

enum class Reversal { Done, Overtaken };

/// Takes back an exchange that was interrupted. If a path of it has been changed since, nothing is touched.
Result<Reversal> reverse_exchange(os::FileSystem& files, const std::string& journal);

}  // namespace gpuvigil
