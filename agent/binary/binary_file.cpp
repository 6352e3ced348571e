#include "binary/binary_file.hpp"

#include <array>

namespace gpuvigil {
namespace {

/// Where in `text` the byte stands that is rarest in `bytes`, judging by a sample.
size_t rarest_byte(std::string_view text, std::string_view bytes) {
  std::array<int, 256> counts{};
  for (size_t at = 0; at < bytes.size(); at += 61) ++counts[static_cast<unsigned char>(bytes[at])];
  const auto count = [&](char each) { return counts[static_cast<unsigned char>(each)]; };
  return static_cast<size_t>(std::ranges::min_element(text, {}, count) - text.begin());
}

}  // namespace

std::string BinaryFile::read(std::uint64_t offset, std::uint64_t size) const {
  constexpr std::uint64_t block_size = 4096;
  if (offset >= file_->size()) return {};
  size = std::min({size, file_->size() - offset, largest_read});
  if (size > block_size / 4) return file_->read(offset, size);
  if (offset < block_at_ || offset + size > block_at_ + block_.size()) {
    block_at_ = offset;
    block_ = file_->read(offset, std::min(block_size, file_->size() - offset));
  }
  return block_.substr(offset - block_at_, size);
}

void BinaryFile::search(Range range, const std::string& text, size_t most, Strings& found) const {
  constexpr std::uint64_t chunk_size = std::uint64_t{64} << 10;
  constexpr std::uint64_t longest = 512;  // Of the part of a string on either side of the text.
  for (std::uint64_t done = 0; done < range.size; done += chunk_size) {
    const std::string chunk =
        read(range.offset + done, std::min(range.size - done, chunk_size + text.size()));
    if (chunk.empty()) return;
    // Looking for one rare byte is many times quicker than any search that compares as it goes.
    const size_t rare = rarest_byte(text, chunk);
    for (size_t at = rare; (at = chunk.find(text[rare], at)) != std::string::npos; ++at) {
      if (chunk[at - rare] != text.front() || chunk.compare(at - rare, text.size(), text) != 0) continue;
      const std::uint64_t position = done + at - rare;
      const std::uint64_t lead = std::min(position, longest);
      const std::string around = read(range.offset + position - lead, lead + longest);
      const size_t end = around.find('\0', lead);
      const size_t start = around.rfind('\0', lead) + 1;
      if (end != std::string::npos) add_once(found, around.substr(start, end - start));
      if (found.size() >= most) return;
    }
  }
}

Strings BinaryFile::constants_with(const std::string& text) const {
  Strings found;
  for (const Range& range : constant_ranges()) search(range, text, 256, found);
  return found;
}

}  // namespace gpuvigil
