#include "inventory/walk.hpp"

#include <deque>
#include <set>

#include "base/paths.hpp"
#include "os/system.hpp"

namespace gpuvigil {

void walk_folders(os::Disk& disk, const Strings& roots, WalkLimits limits,
                  const std::function<Descend(const std::string& folder)>& visit) {
  const Strings left_out = {"node_modules", "__pycache__", ".git", "snap", "wandb", "include"};
  const Strings of_windows = {
      "windows", "users", "appdata", "programdata", "program files", "program files (x86)", "$recycle.bin"};
  constexpr size_t data_set = 500;  // So many subfolders are classes or runs, not projects.
  const Duration deadline = os::monotonic() + limits.time;

  std::deque<std::pair<std::string, int>> queue;
  for (const std::string& root : roots) queue.emplace_back(root, 0);
  std::set<std::string> seen;
  for (; !queue.empty() && seen.size() < limits.folders && os::monotonic() < deadline; queue.pop_front()) {
    const auto [folder, depth] = queue.front();
    if (!seen.insert(folder).second || visit(folder) == Descend::No || depth == limits.depth) continue;
    const Strings children = disk.glob(folder, "*/");
    if (depth > 0 && children.size() > data_set) continue;
    for (const std::string& child : children) {
      if (paths::is_windows(child) && has(of_windows, lower(paths::name(child)))) continue;
      if (!has(left_out, paths::name(child))) queue.emplace_back(child, depth + 1);
    }
  }
}

}  // namespace gpuvigil
