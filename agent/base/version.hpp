#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvigil {

/// The leading numbers of a version: "2.10.0rc1" reads as 2.10.0. Missing numbers count as zero.
class Version {
 public:
  explicit Version(std::string_view text);

  bool empty() const { return numbers_.empty(); }
  size_t size() const { return numbers_.size(); }
  int operator[](size_t index) const { return index < numbers_.size() ? numbers_[index] : 0; }
  /// The first `count` numbers, joined with dots.
  std::string text(size_t count) const;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  std::vector<int> numbers_;
};

}  // namespace gpuvigil
