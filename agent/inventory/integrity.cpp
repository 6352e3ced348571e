// Only presence is checked. Sizes and hashes change for good reasons, such as strip and patchelf, and serve
// only to tell whose copy of a shared file is on disk.
#include "inventory/integrity.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "inventory/packages.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

struct Claim {
  const Package* package;
  RecordedFile file;
};

bool keeps_true_record(const std::string& installer) {
  const auto is_it = [&](const InstallerAdapter* each) { return has(each->programs(), installer); };
  return installer == "pdm" || (installer != "conda" && std::ranges::any_of(adapters(), is_it));
}

/// "onnxruntime" for onnxruntime/__init__.py of onnxruntime-gpu, but nothing for a stray tests/__init__.py.
std::string own_module(const Package& package, const RecordedFile& file) {
  const std::string folder = before(file.path, "/");
  const bool is_top = file.path == folder + "/__init__.py" && file.size != "0" && folder != "nvidia";
  return is_top && package.name.starts_with(normalise_name(folder)) ? folder : "";
}

std::vector<RecordedFile> vital_files(os::Disk& disk, const Snapshot& snapshot, const Package& package) {
  Strings patterns = binary_patterns(snapshot.platform);
  patterns.emplace_back("__init__.py");
  std::vector<RecordedFile> files;
  for (const std::string& pattern : patterns)
    append(files, recorded_files(disk, package, pattern).value_or(std::vector<RecordedFile>()));
  std::erase_if(files, [&](const RecordedFile& file) {
    return file.path.ends_with(".py") ? own_module(package, file).empty() : file.path.ends_with(".pyc");
  });
  return files;
}

void note_sharing(os::Disk& disk, const std::string& path, std::vector<Claim> claims,
                  std::vector<SharedFiles>& all) {
  if (std::ranges::all_of(claims,
                          [&](const Claim& each) { return each.file.hash == claims.front().file.hash; }))
    return;
  const std::string size = std::to_string(disk.stat(path).size);
  std::ranges::stable_sort(claims, std::greater(), [&](const Claim& each) {
    return std::pair(each.file.size == size, each.package->installed_ms);
  });
  Strings packages;
  for (const Claim& claim : claims) packages.push_back(claim.package->name);
  SharedFiles* shared = first_where(all, [&](const SharedFiles& each) { return each.packages == packages; });
  if (shared == nullptr) shared = &all.emplace_back(SharedFiles{packages});
  shared->files.push_back(claims.front().file.path);
}

/// conda's lists run to megabytes, so they are read only for the GPU's libraries.
LostFiles lost_from_conda(os::Disk& disk, const Snapshot& snapshot, const Package& package) {
  LostFiles lost{package.name};
  const bool matters =
      std::ranges::any_of(Strings{"cud*", "libcu*", "libnv*", "nccl", "libtorch", "pytorch"},
                          [&](const std::string& pattern) { return matches(pattern, package.name); });
  const Json files = parse_object(matters ? disk.text(package.record) : "").value("files", Json::array());
  for (const Json& entry : files) {
    const std::string file = entry.is_string() ? entry.get<std::string>() : "";
    if (matches(library_pattern(snapshot.platform), paths::name(file)) &&
        !disk.is_file(paths::join(snapshot.environment.prefix, file)))
      lost.files.push_back(file);
  }
  return lost;
}

}  // namespace

bool lacks_files(os::Disk& disk, const Package& package) {
  if (!keeps_true_record(before(package.installer, " ")) && !package.installer.empty()) return false;
  const auto files = recorded_files(disk, package, "*.py");
  if (!files) return package.record.ends_with(".dist-info");
  return std::ranges::any_of(*files, [&](const RecordedFile& file) {
    return !file.path.starts_with("..") && !disk.is_file(paths::join(site_of(package), file.path));
  });
}

void check_integrity(os::Disk& disk, Snapshot& snapshot) {
  std::map<std::string, std::vector<Claim>> claims;
  for (const Package& package : snapshot.packages) {
    // conda and the distributions move files after RECORD is written.
    if (!keeps_true_record(before(package.installer, " "))) continue;
    LostFiles lost{package.name};
    for (const RecordedFile& file : vital_files(disk, snapshot, package)) {
      const std::string path = paths::tidy(paths::join(site_of(package), file.path));
      if (disk.is_file(path)) {
        claims[path].push_back({&package, file});
        continue;
      }
      lost.files.push_back(file.path);
      if (file.path.ends_with(".py")) lost.module = own_module(package, file);
    }
    if (!lost.files.empty()) snapshot.integrity.lost_files.push_back(std::move(lost));
  }
  for (const auto& [path, claimants] : claims)
    note_sharing(disk, path, claimants, snapshot.integrity.shared_files);
  for (const Package& package : snapshot.conda_packages) {
    if (LostFiles lost = lost_from_conda(disk, snapshot, package); !lost.files.empty())
      snapshot.integrity.lost_files.push_back(std::move(lost));
  }
}

}  // namespace gpuvigil
