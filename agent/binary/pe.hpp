#pragma once

#include <map>
#include <string>
#include <vector>

#include "binary/binary_file.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// What a file takes from one DLL. A function that is imported by its ordinal is called "#12".
struct PeImport {
  std::string dll;
  Strings functions;
};

/// A Windows program or DLL, for 32 or 64 bits.
class PeFile final : public BinaryFile {
 public:
  static constexpr int x86 = 0x14c;
  static constexpr int x64 = 0x8664;

  /// The error says what is wrong with the file: not PE, or cut short.
  static Result<PeFile> parse(std::unique_ptr<os::File> file);
  static Result<PeFile> open(os::Disk& disk, const std::string& path);

  int machine() const { return machine_; }
  std::vector<PeImport> imports() const;
  Strings imported_dlls() const;
  /// The DLLs that are only loaded at their first use.
  Strings delay_imports() const;
  /// The name that it was built under, which outlives a renaming.
  std::string export_name() const;
  /// Each function by name and by ordinal, with "DLL.function" if it is forwarded, else nothing.
  StringMap exports() const;
  /// From its version resource; empty if it has none.
  std::string version() const;
  /// Of the linker that made it: "14.40" for Visual Studio 17.10.
  std::string linker_version() const { return linker_version_; }
  bool may_use_python() const override;

 private:
  struct Section {
    Range range;
    std::uint64_t address = 0;
    std::string name;
  };

  explicit PeFile(std::unique_ptr<os::File> file) : BinaryFile(std::move(file)) {}
  /// The address and size of one of the tables that the header lists.
  Range directory(std::uint64_t index) const;
  /// Up to `size` bytes of the loaded image.
  std::string at(std::uint64_t address, std::uint64_t size) const;
  std::string text_at(std::uint64_t address) const;
  /// The records of a table that ends in one whose field at `name_offset` is zero.
  Strings records(std::uint64_t index, size_t size, size_t name_offset) const;
  std::string version_resource() const;
  std::vector<Range> constant_ranges() const override;

  int machine_ = 0;
  size_t pointer_size_ = 8;
  std::string directories_;
  std::string linker_version_;
  std::vector<Section> sections_;
};

}  // namespace gpuvigil
