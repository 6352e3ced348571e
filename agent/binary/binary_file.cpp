#include "binary/binary_file.hpp"

#include <functional>

namespace gpuvigil {

std::string BinaryFile::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= file_->size()) return {};
  return file_->read(offset, std::min({size, file_->size() - offset, largest_read}));
}

void BinaryFile::search(Range range, const std::string& text, size_t most, Strings& found) const {
  constexpr std::uint64_t chunk_size = std::uint64_t{256} << 10;
  constexpr std::uint64_t longest = 512;  // Of the part of a string on either side of the text.
  const std::boyer_moore_horspool_searcher searcher(text.begin(), text.end());
  for (std::uint64_t done = 0; done < range.size; done += chunk_size) {
    const std::string chunk =
        read(range.offset + done, std::min(range.size - done, chunk_size + text.size()));
    if (chunk.empty()) return;
    for (auto hit = chunk.begin(); (hit = std::search(hit, chunk.end(), searcher)) != chunk.end(); ++hit) {
      const std::uint64_t position = done + static_cast<std::uint64_t>(hit - chunk.begin());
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
