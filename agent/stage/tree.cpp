#include "stage/tree.hpp"

#include "base/paths.hpp"

namespace gpuvigil {
namespace {

constexpr int deepest_level = 64;

Result<Done> read_children(os::FileSystem& files, const std::string& folder, const InclusionRule& choose,
                           int level, Tree& tree) {
  if (level > deepest_level) return Error{"the folders or links at " + folder + " go on without end"};
  const auto names = files.entry_names(folder);
  if (!names) return names.error();
  for (const std::string& name : *names) {
    const std::string path = paths::join(folder, name);
    os::EntryInfo info = files.entry_info(path);
    const Inclusion inclusion = choose ? choose(path, info) : Inclusion::Take;
    if (inclusion == Inclusion::LeaveOut || info.kind == os::EntryKind::Other) {
      tree.is_partial = true;
      continue;
    }
    Tree& child =
        tree.children[name] = {.info = std::move(info), .is_followed = inclusion == Inclusion::Follow};
    if (child.is_followed) child.info.kind = os::EntryKind::Folder;
    if (!child.is_folder()) continue;
    if (auto read = read_children(files, path, choose, level + 1, child); !read) return read;
    tree.is_partial = tree.is_partial || child.is_partial;
  }
  return Done{};
}

Result<Done> duplicate(os::FileSystem& files, const Tree& tree, const std::string& from,
                       const std::string& to) {
  Result<Done> done = Done{};
  if (tree.is_folder()) {
    done = files.make_folder_like(to, from);
  } else if (tree.info.kind == os::EntryKind::Link || !files.hard_link(from, to)) {
    done = files.copy_tree(from, to);
  }
  for (const auto& [name, child] : tree.children) {
    if (done) done = duplicate(files, child, paths::join(from, name), paths::join(to, name));
  }
  files.set_modified(to, tree.info.modified_ns);
  return done;
}

}  // namespace

const Tree& Tree::child(const std::string& name) const {
  static const Tree absent;
  const auto found = children.find(name);
  return found != children.end() ? found->second : absent;
}

void Tree::walk(const std::string& path,
                const std::function<void(const std::string&, const Tree&)>& visit) const {
  visit(path, *this);
  for (const auto& [name, each] : children) each.walk(paths::join(path, name), visit);
}

std::string Tree::fingerprint() const {
  if (info.kind == os::EntryKind::Absent) return {};
  if (!info.target.empty()) return digest(info.target);
  if (!is_folder()) return digest(std::to_string(info.size) + " " + std::to_string(info.modified_ns));
  std::string entries;
  for (const auto& [name, each] : children) {
    if (!is_python_cache(name)) entries.append(name).append("/").append(each.fingerprint());
  }
  return digest(entries);
}

Result<Tree> read_tree(os::FileSystem& files, const std::string& path, const InclusionRule& choose) {
  Tree tree{.info = files.entry_info(path)};
  if (!tree.is_folder()) return tree;
  if (const auto read = read_children(files, path, choose, 0, tree); !read) return read.error();
  return tree;
}

bool Tree::is_part_of(const Tree& whole) const {
  if (!is_folder()) return info.kind == os::EntryKind::Absent || fingerprint() == whole.fingerprint();
  return whole.is_folder() && std::ranges::all_of(children, [&](const auto& each) {
           return is_python_cache(each.first) || each.second.is_part_of(whole.child(each.first));
         });
}

Result<Done> move_tree(os::FileSystem& files, const std::string& from, const std::string& to) {
  const auto renamed = files.try_rename(from, to);
  if (!renamed) return renamed.error();
  if (*renamed) return Done{};
  const auto tree = read_tree(files, from);
  if (!tree) return tree.error();
  const std::string unfinished = to + ".part";
  auto done = duplicate(files, *tree, from, unfinished);
  if (done) done = files.rename_path(unfinished, to);
  files.remove_tree(done ? from : unfinished);
  return done;
}

bool is_python_cache(const std::string& path) {
  return paths::name(path) == "__pycache__" || path.ends_with(".pyc");
}

}  // namespace gpuvigil
