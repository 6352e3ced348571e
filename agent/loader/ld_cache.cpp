#include "loader/ld_cache.hpp"

#include "binary/bytes.hpp"

namespace gpuvigil {

StringMap parse_ld_cache(std::string_view bytes, const Strings& hwcaps) {
  // Before glibc 2.32 a table in an older format comes first.
  if (bytes.starts_with("ld.so-1.7.0")) {
    const std::uint64_t old_size = (16 + (12 * number_at(bytes, 12, 4)) + 7) / 8 * 8;
    bytes.remove_prefix(std::min<std::uint64_t>(old_size, bytes.size()));
  }
  StringMap libraries;
  if (!bytes.starts_with("glibc-ld.so.cache1.1")) return libraries;

  constexpr std::uint64_t first_entry = 48;
  constexpr std::uint64_t entry_size = 24;
  constexpr std::uint64_t x32 = 8;
  std::map<std::string, std::ptrdiff_t> ranks;
  const std::uint64_t end = first_entry + (number_at(bytes, 20, 4) * entry_size);
  for (std::uint64_t at = first_entry; at < end && at + entry_size <= bytes.size(); at += entry_size) {
    const std::uint64_t architecture = number_at(bytes, at + 1, 1);
    if (architecture == 0 || architecture == x32) continue;
    const std::string name(string_at(bytes, number_at(bytes, at + 4, 4)));
    const std::string path(string_at(bytes, number_at(bytes, at + 8, 4)));
    const bool for_special_processors = number_at(bytes, at + 16, 8) != 0;
    const auto level = for_special_processors
                           ? std::ranges::find(hwcaps, before(after(path, "/glibc-hwcaps/"), "/"))
                           : hwcaps.end();
    if (for_special_processors && level == hwcaps.end()) continue;
    const auto [known, is_new] = ranks.emplace(name, level - hwcaps.begin());
    if (!is_new && level - hwcaps.begin() >= known->second) continue;
    known->second = level - hwcaps.begin();
    libraries[name] = path;
  }
  return libraries;
}

}  // namespace gpuvigil
