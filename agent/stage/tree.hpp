#pragma once

#include <functional>
#include <map>
#include <string>

#include "os/file_system.hpp"

namespace gpuvigil {

/// A file, a link, or a folder with all that is in it, as it was at one time.
struct Tree {
  os::EntryInfo info;
  std::map<std::string, Tree> children;
  bool is_followed = false;  ///< It is a link, and is held here as the folder that it leads to.
  bool is_partial = false;   ///< Some of its entries were left out.

  bool is_folder() const { return info.kind == os::EntryKind::Folder; }
  /// An absent one if there is none.
  const Tree& child(const std::string& name) const;
  /// Calls `visit` for itself, as `path`, and for all below.
  void walk(const std::string& path, const std::function<void(const std::string&, const Tree&)>& visit) const;
  /// Differs once anything in it has been changed. Python's caches, which any import writes, do not count.
  std::string fingerprint() const;
  /// Whether it could be `whole` with some entries removed.
  bool is_part_of(const Tree& whole) const;
};

enum class Inclusion { Take, Follow, LeaveOut };
using InclusionRule = std::function<Inclusion(const std::string& path, const os::EntryInfo& info)>;

Result<Tree> read_tree(os::FileSystem& files, const std::string& path, const InclusionRule& choose = {});
/// Renames a file or a folder. Where that cannot be done, as across file systems or for a folder of a
/// container's image, `to` appears whole before `from` begins to go.
Result<Done> move_tree(os::FileSystem& files, const std::string& from, const std::string& to);
bool is_python_cache(const std::string& path);

}  // namespace gpuvigil
