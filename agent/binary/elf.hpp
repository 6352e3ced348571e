#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/binary_file.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// What the loader needs to know of a file in order to load it.
struct ElfLinks {
  std::string soname;
  Strings needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  bool no_default_folders = false;
  bool executable_stack = false;
  std::map<std::string, Strings> needed_versions;  ///< By the name of the library that must define them.
  Strings defined_versions;
};

/// A symbol that a file cannot be loaded without.
struct ElfImport {
  std::string name;
  std::string version;     ///< Empty for any.
  std::string library;     ///< The one that had that version when the file was linked.
  std::uint32_t hash = 0;  ///< Of the name.
};

/// The symbols that a file exports, known only by their hashes: the names of a framework's take tens of
/// megabytes. Two names with one hash can hide a fault, and can never invent one.
class ElfExports {
 public:
  bool has(const ElfImport& symbol) const;

 private:
  friend class ElfFile;
  struct Slot {
    std::uint32_t hash = 0;  ///< Odd, or zero in a free slot.
    std::uint16_t version = 0;
  };

  size_t first_slot(std::uint32_t hash) const {
    return (hash * 0x9e3779b97f4a7c15 >> 32) & (slots_.size() - 1);
  }
  size_t next_slot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }
  void add(std::uint32_t hash, std::uint16_t version);

  std::vector<Slot> slots_ = {Slot()};  ///< A hash table that is never full; its size is a power of two.
  bool overrun_ = false;  ///< Far more hashes collide than by chance, and every symbol counts as there.
  std::map<std::uint16_t, std::string> versions_;
};

/// A 64-bit little-endian ELF file.
class ElfFile final : public BinaryFile {
 public:
  /// The error says what is wrong with the file: not ELF, or cut short.
  static Result<ElfFile> parse(std::unique_ptr<os::File> file);
  static Result<ElfFile> open(os::Disk& disk, const std::string& path);

  /// The processor it is for; zero if it is 32-bit or big-endian, of which nothing more is read.
  int machine() const { return machine_; }
  /// Whether the file can be loaded as a library, unlike a program or an object file.
  bool is_library() const;
  ElfLinks links() const;
  /// Whether the file exports the symbol.
  bool defines(const std::string& symbol) const;
  std::vector<ElfImport> imports() const;
  ElfExports exports() const;
  bool may_use_python() const override;

 private:
  struct Segment {
    Range range;
    std::uint64_t address = 0;
    bool writable = false;
  };

  /// By the numbers that symbols refer to them by.
  struct Versions {
    std::map<std::uint16_t, std::string> defined;
    std::map<std::uint16_t, ElfImport> needed;
  };

  explicit ElfFile(std::unique_ptr<os::File> file) : BinaryFile(std::move(file)) {}
  std::uint64_t tag(std::uint64_t which) const;
  /// The file offset of the address that a dynamic tag holds; zero if there is none.
  std::uint64_t table(std::uint64_t which) const;
  std::string name_at(std::uint64_t index) const;
  bool symbol_is(std::uint64_t index, const std::string& name) const;
  Versions read_versions() const;
  /// The index of the first symbol in the GNU hash table, and the hash of each from there on.
  std::pair<std::uint64_t, std::string> hashed_symbols() const;
  /// How many symbols there are that are not in that table.
  std::uint64_t unhashed_symbols() const;
  std::vector<Range> constant_ranges() const override;

  std::string header_;
  int machine_ = 0;
  bool executable_stack_ = false;
  std::vector<Segment> segments_;
  std::multimap<std::uint64_t, std::uint64_t> dynamic_;
};

}  // namespace gpuvigil
