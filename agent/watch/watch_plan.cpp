#include "watch/watch_plan.hpp"

#include "base/paths.hpp"

namespace gpuvigil {
namespace {

class Planner {
 public:
  /// Watches the way to `path`, and gives its real path if it is a folder.
  std::string reach(const std::string& path, int links_left = 40) {
    if (!paths::is_absolute(path)) return {};
    if (paths::same(paths::parent(path), path))
      return os::real_disk().is_folder(path) ? paths::tidy(path) : "";
    if (const auto known = reached_.find(path); known != reached_.end()) return known->second;
    const std::string folder = reach(paths::parent(path), links_left);
    return reached_[path] = folder.empty() ? "" : step(folder, paths::name(path), links_left);
  }

  void watch_file(const std::string& path) {
    if (!reach(path).empty()) return;
    for (const std::string& spelling : {path, os::real_disk().real_path(path)}) {
      const std::string folder = reach(paths::parent(spelling));
      if (!folder.empty() && !paths::is_within(folder, "/dev")) plan[folder].writes = true;
    }
  }

  WatchPlan plan;

 private:
  std::string step(const std::string& folder, const std::string& name, int links_left) {
    if (name.empty() || name == ".") return folder;
    if (name == "..") return paths::parent(folder);
    Strings& patterns = plan[folder].patterns;
    // A project's folder may hold a thousand files that one pattern covers.
    if (std::ranges::none_of(patterns, [&](const std::string& each) { return os::fits(each, name, false); }))
      patterns.push_back(name);
    const std::string path = paths::join(folder, name);
    if (const auto target = os::link_target(path)) {
      return links_left > 0 ? reach(paths::join(folder, *target), links_left - 1) : "";
    }
    return os::real_disk().is_folder(path) ? path : "";
  }

  StringMap reached_;
};

}  // namespace

WatchPlan plan_watches(const os::Stamps& stamps, const Strings& package_folders) {
  Planner planner;
  for (const auto& [query, stamp] : stamps) {
    if (os::is_registry_key(query.path)) {
      planner.plan[query.path] = {};
    } else if (query.pattern.empty() || query.pattern == os::permission_query) {
      planner.watch_file(query.path);
    } else if (const std::string folder = planner.reach(query.path); !folder.empty()) {
      add_once(planner.plan[folder].patterns, query.pattern);
    }
  }
  for (const std::string& path : package_folders) {
    if (const std::string folder = planner.reach(path); !folder.empty()) {
      planner.plan[folder] = {.patterns = {"*"}, .writes = true, .packages = true};
    }
  }
  for (auto& [folder, watch] : planner.plan) watch.shared = watch.writes && os::is_shared(folder);
  return std::move(planner.plan);
}

}  // namespace gpuvigil
