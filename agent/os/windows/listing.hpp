#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuvigil::os {

struct FolderEntry {
  std::string name;
  bool is_folder = false;  ///< False for a junction or a link to a folder.
};

/// The entries of a folder that fit a pattern (see `fits`), in no particular order.
std::vector<FolderEntry> list_folder(const std::string& folder, const std::string& pattern);

}  // namespace gpuvigil::os
