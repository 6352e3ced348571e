#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/binary_file.hpp"
#include "model/result.hpp"

namespace gpuvigil {

/// What the loader needs to know of a file in order to load it.
struct ElfLinks {
  std::string soname;
  Strings needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  bool no_default_folders = false;
  std::map<std::string, Strings> needed_versions;  ///< By the name of the library that must define them.
  Strings defined_versions;
};

/// A 64-bit little-endian ELF file.
class ElfFile final : public BinaryFile {
 public:
  /// The error says what is wrong with the file: not ELF, or cut short.
  static Result<ElfFile> parse(std::unique_ptr<os::File> file);
  static Result<ElfFile> open(os::Disk& disk, const std::string& path);

  /// The processor it is for; zero if it is 32-bit or big-endian, of which nothing more is read.
  int machine() const { return machine_; }
  /// Whether it can be loaded as a library, unlike a program or an object file.
  bool is_library() const;
  ElfLinks links() const;
  /// Whether it exports the symbol.
  bool defines(const std::string& symbol) const;
  bool may_use_python() const override;

 private:
  struct Segment {
    Range range;
    std::uint64_t address = 0;
    bool writable = false;
  };

  explicit ElfFile(std::unique_ptr<os::File> file) : BinaryFile(std::move(file)) {}
  std::uint64_t tag(std::uint64_t which) const;
  /// The file offset of the address that a dynamic tag holds; zero if there is none.
  std::uint64_t table(std::uint64_t which) const;
  std::string name_at(std::uint64_t index) const;
  bool symbol_is(std::uint64_t index, const std::string& name) const;
  void read_versions(ElfLinks& links) const;
  std::vector<Range> constant_ranges() const override;

  std::string header_;
  int machine_ = 0;
  std::vector<Segment> segments_;
  std::multimap<std::uint64_t, std::uint64_t> dynamic_;
};

}  // namespace gpuvigil
