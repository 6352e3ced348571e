#pragma once

#include "workshop.hpp"

namespace gpuvigil {

class MemoryFile final : public os::File {
 public:
  explicit MemoryFile(std::string bytes) : bytes_(std::move(bytes)) {}
  std::uint64_t size() const override { return bytes_.size(); }
  std::string read(std::uint64_t offset, size_t count) override {
    REQUIRE((offset == 0 || offset + count <= bytes_.size()));  // Text is asked for by the page.
    return bytes_.substr(offset, count);
  }

 private:
  std::string bytes_;
};

/// Files, and a registry of Windows, in memory. Folders exist by having files.
class MemoryDisk final : public os::Disk {
 public:
  void put(const std::string& path, const std::string& content) {
    files_[paths::folded(path)] = {path, content};
  }
  std::map<std::string, os::RegistryKey> keys;
  Strings denied;  ///< Folders that may not be read.

  os::FileInfo stat(const std::string& path) override {
    if (is_denied(paths::parent(path))) return {};
    if (const auto file = files_.find(paths::folded(path)); file != files_.end())
      return {.kind = os::FileKind::File, .size = file->second.second.size(), .permissions = 0777};
    return {.kind =
                glob(path, "*").empty() && !is_denied(path) ? os::FileKind::Absent : os::FileKind::Folder};
  }
  Strings glob(const std::string& folder, const std::string& pattern) override {
    Strings found;
    if (is_denied(folder)) return found;
    for (const auto& [key, file] : files_) {
      for (std::string path = file.first; path != paths::parent(path); path = paths::parent(path)) {
        if (paths::same(paths::parent(path), folder) &&
            os::fits(lower(pattern), lower(paths::name(path)), path != file.first))
          add_once(found, path);
      }
    }
    return found;
  }
  std::string real_path(const std::string& path) override {
    return stat(path).kind == os::FileKind::Absent ? "" : paths::tidy(path);
  }
  std::unique_ptr<os::File> open(const std::string& path) override {
    return is_file(path) ? std::make_unique<MemoryFile>(files_.at(paths::folded(path)).second) : nullptr;
  }
  bool is_denied(const std::string& path) override {
    return std::ranges::any_of(denied,
                               [&](const std::string& folder) { return paths::is_within(path, folder); });
  }
  os::RegistryKey registry(const std::string& key) override { return keys[key]; }

 private:
  std::map<std::string, std::pair<std::string, std::string>> files_;
};

}  // namespace gpuvigil
