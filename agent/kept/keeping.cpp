#include "kept/keeping.hpp"

#include <unordered_map>
#include <unordered_set>

#include "base/paths.hpp"
#include "installers/project_state.hpp"
#include "stage/tree.hpp"

namespace gpuvigil {

namespace {

constexpr std::uint64_t largest_copied_file = std::uint64_t{1} << 20;
constexpr int deepest_folder = 64;

class StateKeeper {
 public:
  StateKeeper(const Store& store, const Sighting& seen, const KeepOptions& options)
      : store_(store), files_(store.files()), seen_(seen), options_(options) {}

  /// `last` has what can be taken over.
  Result<Done> fill(KeptState& state, const KeptState& last, Revisit revisit) {
    const auto last_loose = store_.files_of(last.loose);
    looks_at_all_ = revisit == Revisit::Files || !last_loose;
    state.packages.clear();
    std::unordered_map<std::string_view, const KeptPackage*> by_record;
    for (const KeptPackage& each : last.packages) by_record.emplace(each.package.record, &each);
    for (const Package& package : seen_.distributions) {
      const KeptPackage* known = by_record[package.record];
      const auto part =
          part_for(package, known != nullptr && is_same_install(known->package, package) ? known : nullptr);
      if (!part) return part.error();
      state.packages.push_back({package, *part});
    }
    const auto loose = store_.keep(looks_at_all_ ? all_loose_files() : as_now(*last_loose), options_);
    if (!loose) return loose.error();
    state.loose = *loose;
    const auto project = project_part(state.project);
    if (!project) return project.error();
    state.project = *project;
    return is_as_seen() ? Result<Done>(Done{}) : Error{msg("kept.yielded")};
  }

 private:
  /// A package that has come since the scan may have overwritten the files of others.
  bool is_as_seen() const {
    os::Disk& disk = files_.disk();
    Strings records = disk.glob(paths::join(seen_.extent.root, "conda-meta"), "*.json");
    for (const std::string& site : seen_.extent.sites) append(records, disk.glob(site, "*.dist-info"));
    std::unordered_set<std::string_view> seen;
    for (const Package& each : seen_.distributions) seen.insert(each.record);
    const auto is_new = [&](const std::string& record) {
      return !seen.contains(record) && from_ns(disk.stat(record).modified_ns) > seen_.checked_at;
    };
    return std::ranges::all_of(seen_.distributions,
                               [&](const Package& each) { return is_installed(disk, each); }) &&
           std::ranges::none_of(records, is_new);
  }

  /// An empty one for a package that has no list of its files.
  Result<KeptPart> part_for(const Package& package, const KeptPackage* known) {
    if (known != nullptr && !looks_at_all_) return known->part;
    if (!is_installed(files_.disk(), package)) return Error{msg("kept.yielded")};
    const auto claims = claims_of(files_.disk(), package, seen_.extent.root);
    if (!claims) return KeptPart();
    const FileList list = as_they_are(files_, *claims);
    // An installer takes a package's record away last.
    const auto is_no_cache = [](const KeptFile& each) { return !is_python_cache(each.path); };
    if (std::ranges::count_if(list, is_no_cache) < std::ranges::count_if(*claims, is_no_cache) &&
        options_.is_installer_at_work())
      return Error{msg("kept.yielded")};
    for (const KeptFile& each : list) claimed_.insert(paths::folded(each.path));
    return known != nullptr && has_lost_files(*known) ? known->part : store_.keep(list, options_);
  }

  /// What is kept is then worth more than what is left.
  bool has_lost_files(const KeptPackage& known) const {
    const auto list = store_.files_of(known.part);
    return list && std::ranges::any_of(*list, [&](const KeptFile& each) {
             return !claimed_.contains(paths::folded(each.path)) && !is_python_cache(each.path) &&
                    !files_.exists(each.path);
           });
  }

  FileList all_loose_files() const {
    FileList list;
    add_loose_in(seen_.extent.root, 0, list);
    return list;
  }

  FileList as_now(const FileList& loose) const {
    FileList list;
    for (const KeptFile& each : loose) {
      if (auto file = file_at(files_, each.path)) list.push_back(to_be_kept(std::move(*file)));
    }
    return list;
  }

  void add_loose_in(const std::string& folder, int depth, FileList& list) const {
    auto names = files_.entry_names(folder);
    if (!names || depth > deepest_folder) return;
    if (names->empty() || paths::among(seen_.extent.sites, folder)) list.push_back({folder, KeptAs::Folder});
    std::ranges::sort(*names);
    for (const std::string& name : *names) {
      const std::string path = paths::join(folder, name);
      if (name == "__pycache__" || claimed_.contains(paths::folded(path)) || !seen_.extent.takes(path))
        continue;
      auto file = file_at(files_, path);
      if (file && file->kind == KeptAs::Folder) {
        add_loose_in(path, depth + 1, list);
      } else if (file) {
        list.push_back(to_be_kept(std::move(*file)));
      }
    }
  }

  KeptFile to_be_kept(KeptFile file) const {
    const CloneSource& extent = seen_.extent;
    const std::string folder = paths::parent(file.path);
    if (file.kind == KeptAs::Shared && file.size <= largest_copied_file &&
        (paths::among(extent.sites, folder) || paths::among(extent.scripts, folder) ||
         paths::among(extent.edited, folder) || paths::among(extent.edited, file.path)))
      file.kind = KeptAs::Copy;
    return file;
  }

  /// A project's files change before its packages do. So a state keeps those that it was first seen with,
  /// unless they still ask for the same.
  Result<KeptPart> project_part(const KeptPart& known) const {
    FileList list;
    for (const std::string& path : seen_.project_files) {
      if (auto file = file_at(files_, files_.disk().real_path(path)))
        list.emplace_back(*file).kind = KeptAs::Copy;
    }
    if (list.size() != 2) return known;
    const auto old = store_.files_of(known);
    const auto text = [&](const KeptFile& each) { return files_.disk().text(each.source); };
    if (old && old->size() == 2 &&
        (text(old->back()) != text(list.back()) ||
         !have_same_dependencies(text(old->front()), text(list.front()))))
      return known;
    return store_.keep(list, options_);
  }

  const Store& store_;
  os::FileSystem& files_;
  const Sighting& seen_;
  const KeepOptions& options_;
  bool looks_at_all_ = false;
  std::unordered_set<std::string> claimed_;
};

bool has_same_packages(const KeptState& state, const Sighting& seen) {
  return std::ranges::equal(state.packages, seen.distributions, is_same_install, &KeptPackage::package);
}

}  // namespace

bool is_installed(os::Disk& disk, const Package& package) {
  const os::FileInfo record = disk.stat(package.record);
  return record.kind != os::FileKind::Absent && record.modified_ns / 1'000'000 == package.installed_ms;
}

Result<Done> keep_state(const Store& store, const Sighting& seen, Revisit revisit,
                        const KeepOptions& options) {
  const KeptState last = store.newest().value_or(KeptState());
  const bool is_same = last.number > 0 && has_same_packages(last, seen);
  KeptState state = is_same ? last : KeptState{last.number + 1, seen.scan, seen.at};
  // What breaks later, with the same packages, does not make these files any worse. Nor may it replace them.
  if (!state.has_worked() && seen.soundness != Soundness::Unchecked) state.soundness = seen.soundness;
  const bool is_broken = seen.soundness == Soundness::Broken;
  if (revisit == Revisit::Files && options.is_installer_at_work()) revisit = Revisit::Records;
  if (!is_same || (revisit == Revisit::Files && !is_broken)) {
    if (auto filled =
            StateKeeper(store, seen, options).fill(state, last, is_broken ? Revisit::Records : revisit);
        !filled)
      return filled;
  }
  const bool is_news = !is_same || state.soundness != last.soundness || state.parts() != last.parts();
  return is_news ? store.save(state) : Done{};
}

}  // namespace gpuvigil
