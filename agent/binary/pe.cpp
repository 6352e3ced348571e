#include "binary/pe.hpp"

#include "base/version.hpp"
#include "binary/bytes.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

enum Directory : std::uint64_t { export_table = 0, import_table = 1, resource_table = 2, delay_table = 13 };

constexpr std::uint64_t most_dlls = 1024;
constexpr std::uint64_t most_functions = 65536;  // An ordinal has 16 bits.
constexpr std::uint64_t longest_name = 4096;

std::string as_utf16(std::string_view ascii) {
  std::string wide;
  for (const char c : ascii) wide.append(1, c).append(1, '\0');
  return wide;
}

}  // namespace

Result<PeFile> PeFile::open(os::Disk& disk, const std::string& path) {
  auto file = disk.open(path);
  if (!file) return Error{msg("binary.unreadable")};
  return parse(std::move(file));
}

Result<PeFile> PeFile::parse(std::unique_ptr<os::File> file) {
  PeFile pe(std::move(file));
  const std::uint64_t size = pe.file_->size();
  const Error cut_short{msg("binary.truncated", {std::to_string(size)})};
  if (size == 0) return Error{msg("binary.empty")};
  const std::string stub = pe.read(0, 64);
  if (!stub.starts_with("MZ")) return Error{msg("binary.not-pe")};
  const std::uint64_t start = number_at(stub, 60, 4);
  const std::string header = pe.read(start, 24);
  if (stub.size() < 64 || header.size() < 24) return cut_short;
  if (number_at(header, 0, 4) != 0x4550) return Error{msg("binary.not-pe")};
  pe.machine_ = static_cast<int>(number_at(header, 4, 2));

  const std::uint64_t optional_size = number_at(header, 20, 2);
  const std::string optional = pe.read(start + 24, optional_size);
  pe.linker_version_ =
      std::to_string(number_at(optional, 2, 1)) + "." + std::to_string(number_at(optional, 3, 1));
  pe.pointer_size_ = number_at(optional, 0, 2) == 0x20b ? 8 : 4;
  pe.directories_ = optional.substr(std::min<size_t>(optional.size(), pe.pointer_size_ == 8 ? 112 : 96));

  const std::uint64_t table_size = number_at(header, 6, 2) * 40;
  const std::string table = pe.read(start + 24 + optional_size, table_size);
  if (table.size() < table_size) return cut_short;
  for (std::uint64_t row = 0; row < table_size; row += 40) {
    const Range range{number_at(table, row + 20, 4), number_at(table, row + 16, 4)};
    // The last section's padding may be left out of the file.
    const std::uint64_t used = std::min(range.size, number_at(table, row + 8, 4));
    if (used > 0 && range.offset + used > size) return cut_short;
    pe.sections_.push_back({range, number_at(table, row + 12, 4), before(table.substr(row, 8), {"\0", 1})});
  }
  return pe;
}

PeFile::Range PeFile::directory(std::uint64_t index) const {
  return {number_at(directories_, index * 8, 4), number_at(directories_, (index * 8) + 4, 4)};
}

std::string PeFile::at(std::uint64_t address, std::uint64_t size) const {
  for (const Section& section : sections_) {
    if (address == 0 || address < section.address || address - section.address >= section.range.size)
      continue;
    const std::uint64_t inside = address - section.address;
    return read(section.range.offset + inside, std::min(size, section.range.size - inside));
  }
  return {};
}

std::string PeFile::text_at(std::uint64_t address) const {
  return std::string(string_at(at(address, longest_name), 0));
}

Strings PeFile::records(std::uint64_t index, size_t size, size_t name_offset) const {
  const std::string table = at(directory(index).offset, most_dlls * size);
  Strings found;
  for (size_t row = 0; number_at(table, row + name_offset, 4) != 0; row += size)
    found.push_back(table.substr(row, size));
  return found;
}

std::vector<PeImport> PeFile::imports() const {
  std::vector<PeImport> imports;
  std::uint64_t count = 0;
  for (const std::string& record : records(import_table, 20, 12)) {
    PeImport& entry = imports.emplace_back(PeImport{text_at(number_at(record, 12, 4))});
    const std::uint64_t names = number_at(record, 0, 4);
    for (std::uint64_t slot = names != 0 ? names : number_at(record, 16, 4); count < most_functions;
         slot += pointer_size_, ++count) {
      const std::uint64_t value = number_at(at(slot, pointer_size_), 0, pointer_size_);
      if (value == 0) break;
      const bool by_ordinal = (value >> ((pointer_size_ * 8) - 1)) != 0;
      entry.functions.push_back(by_ordinal ? "#" + std::to_string(value & 0xffff) : text_at(value + 2));
    }
  }
  return imports;
}

Strings PeFile::delay_imports() const {
  Strings dlls;
  for (const std::string& record : records(delay_table, 32, 4))
    dlls.push_back(text_at(number_at(record, 4, 4)));
  return dlls;
}

std::string PeFile::export_name() const {
  return text_at(number_at(at(directory(export_table).offset, 40), 12, 4));
}

StringMap PeFile::exports() const {
  const Range range = directory(export_table);
  // The names usually lie within the table, which spares a read for each.
  const std::string whole = at(range.offset, range.size);
  const auto text = [&](std::uint64_t address) {
    const std::string_view inside = string_at(whole, address - range.offset);
    const bool complete = !inside.empty() && address - range.offset + inside.size() < whole.size();
    return complete ? std::string(inside.substr(0, longest_name)) : text_at(address);
  };
  const std::uint64_t function_count = std::min(number_at(whole, 20, 4), most_functions);
  const std::uint64_t name_count = std::min(number_at(whole, 24, 4), most_functions);
  const std::string functions = at(number_at(whole, 28, 4), function_count * 4);
  const std::string names = at(number_at(whole, 32, 4), name_count * 4);
  const std::string ordinals = at(number_at(whole, 36, 4), name_count * 2);

  StringMap exports;
  const auto add = [&](const std::string& name, std::uint64_t index) {
    const std::uint64_t address = number_at(functions, index * 4, 4);
    if (address != 0) exports[name] = address - range.offset < range.size ? text(address) : "";
  };
  for (std::uint64_t i = 0; i < functions.size() / 4; ++i)
    add("#" + std::to_string(number_at(whole, 16, 4) + i), i);
  for (std::uint64_t i = 0; i < names.size() / 4; ++i)
    add(text(number_at(names, i * 4, 4)), number_at(ordinals, i * 2, 2));
  return exports;
}

std::string PeFile::version_resource() const {
  constexpr std::uint64_t version_type = 16;
  constexpr std::uint64_t offset_bits = 0x7fffffff;
  const std::uint64_t root = directory(resource_table).offset;
  const std::string types = at(root, 4096);
  const std::uint64_t count = number_at(types, 12, 2) + number_at(types, 14, 2);
  for (std::uint64_t row = 16; row < 16 + (count * 8); row += 8) {
    if (number_at(types, row, 4) != version_type) continue;
    // Below the type come the name and the language, of which the first will do.
    std::uint64_t next = number_at(types, row + 4, 4) & offset_bits;
    for (int level = 0; level < 2; ++level) next = number_at(at(root + next, 24), 20, 4) & offset_bits;
    const std::string entry = at(root + next, 8);
    return at(number_at(entry, 0, 4), std::min<std::uint64_t>(number_at(entry, 4, 4), 65536));
  }
  return {};
}

std::string PeFile::version() const {
  const std::string resource = version_resource();
  // Most of CUDA's DLLs call themselves 6.14.11.x, and give their real version in their description.
  const std::string described = after(resource, as_utf16(", Version ")).substr(0, 48);
  std::string digits;
  for (size_t i = 0; i < described.size(); i += 2) digits += described[i];
  if (const Version version(digits); !version.empty()) return version.text(version.size());

  const std::string fixed = after(resource, "\xBD\x04\xEF\xFE");
  if (fixed.size() < 12) return {};
  Strings numbers;
  for (const std::uint64_t offset : {6, 4, 10, 8})
    numbers.push_back(std::to_string(number_at(fixed, offset, 2)));
  return join(numbers, ".");
}

Strings PeFile::imported_dlls() const {
  Strings dlls;
  for (const std::string& record : records(import_table, 20, 12))
    dlls.push_back(text_at(number_at(record, 12, 4)));
  return dlls;
}

bool PeFile::may_use_python() const {
  return std::ranges::any_of(imported_dlls(),
                             [](const std::string& dll) { return lower(dll).starts_with("python"); });
}

std::vector<PeFile::Range> PeFile::constant_ranges() const {
  std::vector<Range> ranges;
  for (const Section& section : sections_) {
    if (section.name == ".rdata" || section.name == ".data") ranges.push_back(section.range);
  }
  return ranges;
}

}  // namespace gpuvigil
