#pragma once

#include <string>
#include <string_view>

/// Paths are UTF-8 strings. Nothing here touches the disk.
namespace gpuvigil::paths {

/// `name` under `folder`, or `name` itself if it is absolute.
std::string join(std::string_view folder, std::string_view name);
std::string parent(std::string_view path);
std::string name(std::string_view path);
/// Without `.`, `..` and doubled or trailing slashes. Wrong if `..` follows a symbolic link.
std::string tidy(std::string_view path);
bool is_absolute(std::string_view path);
/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
/// With a leading `~`, `$HOME` or `${HOME}` replaced.
std::string expand_home(const std::string& path, const std::string& home);

}  // namespace gpuvigil::paths
