#include "model/paths.hpp"

#include "model/text.hpp"

namespace gpuvigil::paths {

std::string join(std::string_view folder, std::string_view name) {
  if (folder.empty() || is_absolute(name)) return std::string(name);
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string tidy(std::string_view path) {
  Strings kept;
  for (const std::string& part : split(path, '/')) {
    if (part.empty() || part == ".") continue;
    if (part == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (part != ".." || !is_absolute(path)) {
      kept.push_back(part);
    }
  }
  return (is_absolute(path) ? "/" : "") + gpuvigil::join(kept, "/");
}

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

bool is_within(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

std::string expand_home(const std::string& path, const std::string& home) {
  for (const std::string_view spelling : {"~", "$HOME", "${HOME}"}) {
    if (is_within(path, spelling)) return home + path.substr(spelling.size());
  }
  return path;
}

}  // namespace gpuvigil::paths
