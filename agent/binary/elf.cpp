#include "binary/elf.hpp"

#include "binary/bytes.hpp"
#include "binary/elf_format.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {

using namespace elf_format;

Result<ElfFile> ElfFile::open(os::Disk& disk, const std::string& path) {
  auto file = disk.open(path);
  if (!file) return Error{msg("binary.unreadable")};
  return parse(std::move(file));
}

Result<ElfFile> ElfFile::parse(std::unique_ptr<os::File> file) {
  ElfFile elf(std::move(file));
  const std::uint64_t size = elf.file_->size();
  const auto cut_short = [size] { return Error{msg("binary.truncated", {std::to_string(size)})}; };
  const std::string header = elf.header_ = elf.read(0, header_size);
  if (size == 0) return Error{msg("binary.empty")};
  if (!header.starts_with("\177ELF")) return Error{msg("binary.not-elf")};
  if (header.size() < header_size) return cut_short();
  if (header[4] != 2 || header[5] != 1) return elf;
  elf.machine_ = static_cast<int>(number_at(header, 18, 2));

  const std::uint64_t table_size = number_at(header, 56, 2) * segment_size;
  const std::string table = elf.read(number_at(header, 32, 8), table_size);
  if (table.size() < table_size) return cut_short();
  std::string dynamic;
  for (std::uint64_t at = 0; at < table_size; at += segment_size) {
    const std::uint64_t type = number_at(table, at, 4);
    const Range range{number_at(table, at + 8, 8), number_at(table, at + 32, 8)};
    if (type == 1) {
      if (range.size > 0 && (range.offset > size || range.size > size - range.offset)) return cut_short();
      elf.segments_.push_back({range, number_at(table, at + 16, 8), (number_at(table, at + 4, 4) & 2) != 0});
    } else if (type == 0x6474e551) {
      elf.executable_stack_ = (number_at(table, at + 4, 4) & 1) != 0;
    } else if (type == 2 && dynamic.empty()) {
      dynamic = elf.read(range.offset, std::min(range.size, std::uint64_t{most_links} * 16));
    }
  }
  for (std::uint64_t at = 0; number_at(dynamic, at, 8) != 0; at += 16) {
    elf.dynamic_.emplace(number_at(dynamic, at, 8), number_at(dynamic, at + 8, 8));
  }
  return elf;
}

std::uint64_t ElfFile::tag(std::uint64_t which) const {
  const auto found = dynamic_.find(which);
  return found == dynamic_.end() ? 0 : found->second;
}

std::uint64_t ElfFile::table(std::uint64_t which) const {
  if (!dynamic_.contains(which)) return 0;
  const std::uint64_t address = tag(which);
  for (const Segment& segment : segments_) {
    if (address >= segment.address && address - segment.address < segment.range.size) {
      return segment.range.offset + (address - segment.address);
    }
  }
  return 0;
}

std::string ElfFile::name_at(std::uint64_t index) const {
  if (index >= tag(string_table_size)) return {};
  std::string bytes = read(table(string_table) + index, 256);
  if (bytes.find('\0') == std::string::npos) bytes = read(table(string_table) + index, 65536);
  return std::string(string_at(bytes, 0));
}

bool ElfFile::is_library() const {
  return number_at(header_, 16, 2) == 3 && !dynamic_.empty() && (tag(flags_1) & flag_program) == 0;
}

ElfLinks ElfFile::links() const {
  ElfLinks links;
  for (const auto& [which, value] : dynamic_) {
    if (which == needed) links.needed.push_back(name_at(value));
    if (which == soname) links.soname = name_at(value);
    if (which == rpath) links.rpath = name_at(value);
    if (which == runpath) links.runpath = name_at(value);
  }
  links.no_default_folders = (tag(flags_1) & flag_no_default_folders) != 0;
  links.executable_stack = executable_stack_;
  const Versions versions = read_versions();
  for (const auto& each : versions.defined) links.defined_versions.push_back(each.second);
  for (const auto& each : versions.needed)
    links.needed_versions[each.second.library].push_back(each.second.version);
  return links;
}

ElfFile::Versions ElfFile::read_versions() const {
  Versions versions;
  int budget = most_links;
  // Visits a chain of records, each of which holds the distance to the next at `next_field`.
  const auto walk = [&](std::uint64_t at, size_t next_field, const auto& visit) {
    while (at != 0 && budget-- > 0) {
      const std::string record = read(at, 20);
      if (record.size() < next_field + 4) return;
      visit(record, at);
      const std::uint64_t step = number_at(record, next_field, 4);
      at = step == 0 ? 0 : at + step;
    }
  };
  walk(table(version_definitions), 16, [&](const std::string& definition, std::uint64_t at) {
    versions.defined[static_cast<std::uint16_t>(number_at(definition, 4, 2))] =
        name_at(number_at(read(at + number_at(definition, 12, 4), 4), 0, 4));
  });
  walk(table(version_needs), 12, [&](const std::string& need, std::uint64_t at) {
    const std::string library = name_at(number_at(need, 4, 4));
    walk(at + number_at(need, 8, 4), 12, [&](const std::string& version, std::uint64_t) {
      const bool weak = (number_at(version, 4, 2) & 2) != 0;
      if (!weak)
        versions.needed[static_cast<std::uint16_t>(number_at(version, 6, 2))] = {
            "", name_at(number_at(version, 8, 4)), library};
    });
  });
  return versions;
}

std::vector<ElfFile::Range> ElfFile::constant_ranges() const {
  const std::string sections = read(number_at(header_, 40, 8), number_at(header_, 60, 2) * section_size);
  const auto range_at = [&](std::uint64_t at) {
    return Range{number_at(sections, at + 24, 8), number_at(sections, at + 32, 8)};
  };
  const Range name_range = range_at(number_at(header_, 62, 2) * section_size);
  const std::string names = read(name_range.offset, name_range.size);
  for (std::uint64_t at = 0; at < sections.size(); at += section_size) {
    if (string_at(names, number_at(sections, at, 4)) == ".rodata") return {range_at(at)};
  }
  // Section headers are optional. Without them the constants are somewhere in the read-only segments.
  std::vector<Range> ranges;
  for (const Segment& segment : segments_) {
    if (!segment.writable && ranges.size() < 8) ranges.push_back(segment.range);
  }
  return ranges;
}

bool ElfFile::may_use_python() const {
  // NVIDIA's libraries hold hundreds of megabytes of constants, but few names and none of Python's.
  std::uint64_t constants = 0;
  for (const Range& range : constant_ranges()) constants += range.size;
  if (tag(string_table_size) >= constants) return true;
  Strings found;
  search({table(string_table), tag(string_table_size)}, "PyObject_GetAttr", 1, found);
  return !found.empty();
}

}  // namespace gpuvigil
