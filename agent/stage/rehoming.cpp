#include "stage/rehoming.hpp"

#include <set>

#include "base/paths.hpp"
#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"

namespace gpuvigil {
namespace {

constexpr std::uint64_t largest_generated_file = std::uint64_t{64} << 10;

std::string whole_file(const std::string& path) {
  const auto file = os::system_disk().open(path);
  return file ? file->read(0, file->size()) : "";
}

/// Its other names stay as they are. The file keeps its time, by which Python knows that its cache is still
/// good.
Result<Done> rewrite(const std::string& path, const std::string& text) {
  const std::int64_t modified = os::entry_info(path).modified_ns;
  const std::string own = path + ".own";
  auto done = os::copy_tree(path, own);
  if (done) done = os::overwrite_file(own, text);
  if (done) done = os::rename_path(own, path);
  os::set_modified(path, modified);
  return done;
}

/// A digest in a RECORD is optional, and one of a file as it was on the stage would be wrong.
std::string record_without_digests(const std::string& record, const std::set<std::string>& moved) {
  Strings lines = split(whole_file(record), '\n');
  const std::string site = paths::parent(paths::parent(record));
  for (std::string& line : lines) {
    const size_t start = line.rfind(",sha256=");
    if (start != std::string::npos &&
        moved.contains(paths::folded(paths::tidy(paths::join(site, trim(line.substr(0, start), "\""))))))
      line.erase(start + 1, line.find(',', start + 1) - start - 1);
  }
  return join(lines, "\n");
}

std::string conda_record_without_digests(const std::string& record, const std::set<std::string>& moved) {
  std::string text = whole_file(record);
  Json json = parse_object(text);
  const Json::json_pointer files("/paths_data/paths");
  if (!json.contains(files)) return text;
  size_t erased = 0;
  for (Json& file : json[files]) {
    if (file.is_object() && moved.contains(paths::folded(
                                paths::join(paths::parent(paths::parent(record)), file.value("_path", "")))))
      erased += file.erase("sha256_in_prefix");
  }
  return erased > 0 ? json.dump(2) : text;
}

class Homing {
 public:
  explicit Homing(const std::vector<Relocation>& stand_ins) {
    for (const Relocation& each : stand_ins) ways_.push_back(each.back());
  }

  Result<Done> take(const std::string& path, const os::EntryInfo& info) {
    if (info.kind == os::EntryKind::Link && homed(info.target) != info.target) {
      os::remove_tree(path);
      return os::make_link(homed(info.target), path);
    }
    // A file with another name has come from an installer's cache. Only a small one may have been made for
    // the stage.
    if (info.kind != os::EntryKind::File || (info.names > 1 && info.size > largest_generated_file))
      return Done{};
    if (paths::name(path) == "RECORD" || paths::name(paths::parent(path)) == "conda-meta")
      records_.push_back(path);
    if (std::ranges::none_of(ways_, [&](const Relocation& way) { return way.is_mentioned_in(path); }))
      return Done{};
    const std::string text = whole_file(path);
    const std::string moved = homed(text);
    if (moved == text) return Done{};
    moved_.insert(paths::folded(path));
    return rewrite(path, moved);
  }

  Result<Done> amend_records() const {
    for (const std::string& record : records_) {
      const std::string text = paths::name(record) == "RECORD" ? record_without_digests(record, moved_)
                                                               : conda_record_without_digests(record, moved_);
      if (auto done = text == whole_file(record) ? Done{} : rewrite(record, text); !done) return done;
    }
    return Done{};
  }

 private:
  std::string homed(std::string text) const {
    for (const Relocation& way : ways_) text = way.apply(std::move(text));
    return text;
  }

  std::vector<Relocation> ways_;
  Strings records_;
  std::set<std::string> moved_;
};

}  // namespace

Result<Done> point_home(const std::vector<Difference>& differences,
                        const std::vector<Relocation>& stand_ins) {
  Homing homing(stand_ins);
  Result<Done> done = Done{};
  for (const Difference& difference : differences) {
    const auto tree = read_tree(os::real_files(), difference.staged);
    if (!tree) return tree.error();
    tree->walk(difference.staged, [&](const std::string& path, const Tree& each) {
      if (done) done = homing.take(path, each.info);
    });
  }
  return done ? homing.amend_records() : done;
}

}  // namespace gpuvigil
