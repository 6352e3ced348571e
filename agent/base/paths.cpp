#include "base/paths.hpp"

namespace gpuvigil::paths {
namespace {

const char* separators_of(std::string_view path) { return is_windows(path) ? "\\/" : "/"; }

/// The length of "/", "C:\" or "\\server\share\" at the start; zero for a relative path.
size_t root_size(std::string_view path) {
  if (!is_windows(path)) return path.starts_with('/') ? 1 : 0;
  if (path[1] == ':') return 3;
  const size_t server_end = path.find_first_of("\\/", 2);
  const size_t share_end = path.find_first_of("\\/", std::min(server_end, path.size()) + 1);
  return share_end == std::string_view::npos ? path.size() : share_end + 1;
}

std::string native(std::string path) {
  if (is_windows(path)) std::ranges::replace(path, '/', '\\');
  return path;
}

}  // namespace

bool is_windows(std::string_view path) {
  if (path.size() < 3) return false;
  const bool letter = (path[0] >= 'A' && path[0] <= 'Z') || (path[0] >= 'a' && path[0] <= 'z');
  return path.starts_with("\\\\") || (letter && path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

Platform platform_of(std::string_view path) { return is_windows(path) ? Platform::Windows : Platform::Linux; }

std::string join(std::string_view folder, std::string_view name) {
  if (folder.empty() || is_absolute(name)) return native(std::string(name));
  const bool separated = contains(separators_of(folder), folder.substr(folder.size() - 1));
  return native(std::string(folder).append(separated ? "" : "/").append(name));
}

std::string parent(std::string_view path) {
  const size_t slash = path.find_last_of(separators_of(path));
  if (slash == std::string_view::npos) return {};
  return native(std::string(path.substr(0, std::max(slash, root_size(path)))));
}

std::string name(std::string_view path) {
  return std::string(path.substr(path.find_last_of(separators_of(path)) + 1));
}

std::string tidy(std::string_view path) {
  const std::string root(path.substr(0, root_size(path)));
  std::string rest(path.substr(root.size()));
  if (is_windows(path)) std::ranges::replace(rest, '\\', '/');
  Strings kept;
  for (const std::string& part : split(rest, '/')) {
    if (part.empty() || part == ".") continue;
    if (part == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (part != ".." || root.empty()) {
      kept.push_back(part);
    }
  }
  return native(root + gpuvigil::join(kept, "/"));
}

bool is_absolute(std::string_view path) { return root_size(path) > 0; }

std::string folded(std::string_view path) {
  return is_windows(path) ? lower(replace_all(tidy(path), "\\", "/")) : std::string(path);
}

bool same(std::string_view a, std::string_view b) { return folded(a) == folded(b); }

bool among(const Strings& paths, std::string_view path) {
  return std::ranges::any_of(paths, [&](const std::string& each) { return same(each, path); });
}

bool is_within_any(std::string_view path, const Strings& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return is_within(path, folder); });
}

bool is_within(std::string_view path, std::string_view folder) {
  const std::string inner = folded(path);
  const std::string outer = folded(folder);
  if (outer.empty() || !inner.starts_with(outer)) return false;
  return inner.size() == outer.size() || outer.ends_with('/') || inner[outer.size()] == '/';
}

std::string expand_home(const std::string& path, const std::string& home) {
  if (is_windows(home) && path.starts_with("~\\")) return join(home, path.substr(2));
  for (const std::string_view spelling : {"~", "$HOME", "${HOME}"}) {
    if (is_within(path, spelling)) return native(home + path.substr(spelling.size()));
  }
  return path;
}

Strings split_list(std::string_view list) {
  Strings entries = split(list, ';');
  const auto of_windows = [](const std::string& entry) { return is_windows(trim(entry, " \"")); };
  return std::ranges::any_of(entries, of_windows) ? entries : split(list, ':');
}

std::string join_list(const Strings& entries, Platform platform) {
  return gpuvigil::join(entries, platform == Platform::Windows ? ";" : ":");
}

}  // namespace gpuvigil::paths
