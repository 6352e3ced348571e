#include "stage/relocation.hpp"

#include <cctype>

#include "base/paths.hpp"
#include "model/json.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

constexpr size_t piece_size = size_t{1} << 20;

constexpr size_t shortest_unique_path = 10;

std::string as_in_an_address(const std::string& path) {
  std::string address;
  for (const char c : paths::is_windows(path) ? replace_all(path, "\\", "/") : path) {
    const auto byte = static_cast<unsigned char>(c);
    address += c == ' ' || byte >= 0x80
                   ? std::string{'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}
                   : std::string(1, c);
  }
  return address;
}

Strings spellings_of(const std::string& path) {
  const auto in_json = [&](bool only_ascii) {
    const std::string quoted = Json(path).dump(-1, ' ', only_ascii, Json::error_handler_t::replace);
    return quoted.substr(1, quoted.size() - 2);
  };
  return {path, paths::is_windows(path) ? replace_all(path, "\\", "/") : path, in_json(false), in_json(true),
          as_in_an_address(path)};
}

bool is_name_character(char c) {
  return static_cast<unsigned char>(c) >= 0x80 || std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         c == '-' || c == '_' || c == '.';
}

/// Whether a match that ends at `end` is only the start of another name, as /envs/a is of /envs/ab.
bool name_goes_on(const std::string& text, size_t end) {
  return end < text.size() && static_cast<unsigned char>(text[end]) < 0x80 && is_name_character(text[end]);
}

/// A path of a few bytes also turns up by chance: as the end of another path, and anywhere in a binary.
bool is_by_chance(const std::string& text, size_t at, size_t length, bool is_binary) {
  if (!is_binary) return at > 0 && is_name_character(text[at - 1]);
  const std::string rest = text.substr(at + length, 4);
  return rest.size() < 4 || !contains("/\\", rest.substr(0, 1)) ||
         !std::ranges::all_of(
             rest.substr(1),
             [](char c) { return c == '.' || std::isalnum(static_cast<unsigned char>(c)) != 0; });
}

bool needs_quoting(const std::string& path) {
  return std::ranges::any_of(path,
                             [](char c) { return !is_name_character(c) && !contains("/\\:", {&c, 1}); });
}

}  // namespace

std::string Relocation::apply(std::string text) const {
  if (text.size() < from.size()) return text;
  const Strings old = spellings_of(from);
  const Strings now = spellings_of(to);
  const bool is_binary = text.find('\0') != std::string::npos;
  for (size_t i = 0; i < old.size(); ++i) {
    if ((is_binary && old[i].size() != now[i].size()) ||
        std::ranges::find(old, old[i]) != old.begin() + static_cast<std::ptrdiff_t>(i))
      continue;
    for (size_t at = text.find(old[i]); at != std::string::npos; at = text.find(old[i], at + 1)) {
      if (!name_goes_on(text, at + old[i].size()) &&
          (from.size() >= shortest_unique_path || !is_by_chance(text, at, old[i].size(), is_binary)))
        text.replace(at, old[i].size(), now[i]);
    }
  }
  return text;
}

bool Relocation::is_mentioned_in(const std::string& file) const {
  const auto opened = os::system_disk().open(file);
  Strings spellings;
  for (const std::string& each : spellings_of(from)) add_once(spellings, each);
  for (std::uint64_t at = 0; opened && at < opened->size(); at += piece_size) {
    const std::string piece =
        opened->read(at, std::min<std::uint64_t>(opened->size() - at, piece_size + 6 * from.size()));
    if (std::ranges::any_of(spellings, [&](const std::string& each) { return contains(piece, each); }))
      return true;
  }
  return false;
}

std::string stand_in_path(const std::string& real, const std::string& parent, const std::string& seed) {
  const size_t start = paths::join(parent, "x").size() - 1;
  if (start >= real.size()) return {};
  std::string name = real.size() - start > 6 ? ".gv" : real.size() - start > 1 ? "." : "";
  while (start + name.size() < real.size()) name += digest(digest(seed + name))[4];
  // An installer writes the first line of a script in another way for a path with a space.
  if (needs_quoting(real) && !needs_quoting(parent) && name.size() > 2) name[name.size() / 2] = ' ';
  return paths::join(parent, name);
}

}  // namespace gpuvigil
