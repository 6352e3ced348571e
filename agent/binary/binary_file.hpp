#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "os/disk.hpp"

namespace gpuvigil {

/// A program or a library, read piece by piece. Nothing in it is trusted: every count and offset is
/// bounded, and what does not add up reads as empty.
class BinaryFile {
 public:
  virtual ~BinaryFile() = default;
  BinaryFile(BinaryFile&&) = default;
  BinaryFile& operator=(BinaryFile&&) = default;

  /// The NUL-terminated strings in its constant data that contain `text`, each once.
  Strings constants_with(const std::string& text) const;
  /// False if a quick look shows that it is no extension of Python's.
  virtual bool may_use_python() const = 0;

 protected:
  static constexpr std::uint64_t largest_read = std::uint64_t{4} << 20;

  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  explicit BinaryFile(std::unique_ptr<os::File> file) : file_(std::move(file)) {}
  std::string read(std::uint64_t offset, std::uint64_t size) const;
  void search(Range range, const std::string& text, size_t most, Strings& found) const;
  virtual std::vector<Range> constant_ranges() const = 0;

  std::unique_ptr<os::File> file_;

 private:
  // Small reads tend to lie close together.
  mutable std::string block_;
  mutable std::uint64_t block_at_ = 0;
};

}  // namespace gpuvigil
