#pragma once

#include <string>
#include <string_view>

#include "base/platform.hpp"
#include "base/text.hpp"

/// Paths are UTF-8 strings. Nothing here touches the disk.
///
/// A path that starts with a drive or a share is one of Windows: both slashes separate its parts, it
/// comes out with backslashes, and its case does not count.
namespace gpuvigil::paths {

bool is_windows(std::string_view path);
Platform platform_of(std::string_view path);

/// `name` under `folder`, or `name` itself if it is absolute.
std::string join(std::string_view folder, std::string_view name);
/// A root is its own parent.
std::string parent(std::string_view path);
std::string name(std::string_view path);
/// Without `.`, `..` and doubled or trailing slashes. Wrong if `..` follows a symbolic link.
std::string tidy(std::string_view path);
bool is_absolute(std::string_view path);
/// One spelling for all that mean the same path, with forward slashes. For comparing, not for showing.
std::string folded(std::string_view path);
bool same(std::string_view a, std::string_view b);
/// Whether one of `paths` is the same as `path`.
bool among(const Strings& paths, std::string_view path);
/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
bool is_within_any(std::string_view path, const Strings& folders);
/// With a leading `~`, `$HOME` or `${HOME}` replaced.
std::string expand_home(const std::string& path, const std::string& home);

/// The entries of a search path such as PATH, of either system, as they are written.
Strings split_list(std::string_view list);
std::string join_list(const Strings& entries, Platform platform);

}  // namespace gpuvigil::paths
