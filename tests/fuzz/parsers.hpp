#pragma once

#include <functional>

#include "base/redact.hpp"
#include "base/version.hpp"
#include "binary/elf.hpp"
#include "binary/numpy_abi.hpp"
#include "binary/pe.hpp"
#include "explain/explain.hpp"
#include "explain/origin.hpp"
#include "installers/conda_records.hpp"
#include "inventory/integrity.hpp"
#include "inventory/packages.hpp"
#include "loader/ld_cache.hpp"
#include "model/release.hpp"

/// Puts any bytes through each of the project's parsers.
namespace gpuvigil::fuzz {

class Bytes final : public os::File {
 public:
  explicit Bytes(std::string_view bytes) : bytes_(bytes) {}
  std::uint64_t size() const override { return bytes_.size(); }
  std::string read(std::uint64_t offset, size_t count) override {
    return std::string(bytes_.substr(offset, count));
  }

 private:
  std::string_view bytes_;
};

/// One package, all of whose records hold the same bytes.
class OnePackage final : public os::Disk {
 public:
  explicit OnePackage(std::string_view bytes) : bytes_(bytes) {}
  bool is_denied(const std::string& /*path*/) override { return false; }
  os::FileInfo stat(const std::string&) override { return {}; }
  Strings glob(const std::string& folder, const std::string& pattern) override {
    return pattern == "*.dist-info" ? Strings{folder + "/a.dist-info"} : Strings();
  }
  std::string real_path(const std::string& path) override { return path; }
  std::unique_ptr<os::File> open(const std::string& path) override {
    return std::make_unique<Bytes>(path.ends_with("INSTALLER") ? "pip" : bytes_);
  }

 private:
  std::string_view bytes_;
};

inline void elf(std::string_view bytes) {
  const auto file = ElfFile::parse(std::make_unique<Bytes>(bytes));
  if (!file) return;
  file->links();
  file->defines("cuInit");
  numpy_abi_of(*file);
  const ElfExports exports = file->exports();
  for (const ElfImport& each : file->imports()) exports.has(each);
}

inline void pe(std::string_view bytes) {
  const auto file = PeFile::parse(std::make_unique<Bytes>(bytes));
  if (!file) return;
  file->imports();
  file->delay_imports();
  file->export_name();
  file->exports();
  file->version();
  numpy_abi_of(*file);
}

inline void metadata(std::string_view bytes) {
  OnePackage disk(bytes);
  Snapshot snapshot{.packages = list_packages(disk, {"/site"}), .conda_packages = {{"cudnn"}}};
  check_integrity(disk, snapshot);
  for (const Package& package : snapshot.packages) {
    binaries_of(disk, snapshot, package);
    dependencies_of(disk, package);
  }
  parse_conda_history(std::string(bytes));
}

/// A version, then a requirement.
inline void versions(std::string_view bytes) {
  const std::string version = before(bytes, "\n");
  const Dependency dependency = parse_dependency(after(bytes, "\n"));
  Version(version).text(3);
  satisfies(version, dependency.range);
  marker_holds(dependency.marker, {{"python_version", version}, {"extra", ""}});
  suffix_of(version);
}

inline void logs(std::string_view bytes) {
  if (const auto log = Log::read(bytes)) {
    origin_of(*log, {"/env"}, "/home/me");
    explain(*log,
            {.checkups = {Checkup()}, .events_of = [](const std::string&) { return std::vector<Event>(); }});
  }
  redacted(std::string(bytes), {"me", "/home/me", "host.example"});
}

inline void put_through(const std::string& parser, std::string_view bytes) {
  static const std::map<std::string, std::function<void(std::string_view)>> parsers = {
      {"elf", elf},
      {"pe", pe},
      {"cache", [](std::string_view cache) { parse_ld_cache(cache, {"x86-64-v3"}); }},
      {"metadata", metadata},
      {"versions", versions},
      {"logs", logs}};
  parsers.at(parser)(bytes);
}

}  // namespace gpuvigil::fuzz
