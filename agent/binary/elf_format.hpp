#pragma once

#include <cstdint>

/// The numbers of the ELF format.
namespace gpuvigil::elf_format {

enum Tag : std::uint64_t {
  needed = 1,
  sysv_hash = 4,
  string_table = 5,
  symbol_table = 6,
  string_table_size = 10,
  soname = 14,
  rpath = 15,
  runpath = 29,
  gnu_hash = 0x6ffffef5,
  symbol_versions = 0x6ffffff0,
  flags_1 = 0x6ffffffb,
  version_definitions = 0x6ffffffc,
  version_needs = 0x6ffffffe,
};

constexpr std::uint64_t header_size = 64;
constexpr std::uint64_t segment_size = 56;
constexpr std::uint64_t section_size = 64;
constexpr std::uint64_t symbol_size = 24;
constexpr std::uint64_t flag_no_default_folders = 0x800;
constexpr std::uint64_t flag_program = 0x8000000;
constexpr int most_links = 4096;  // Of any chain within the file, which could be a loop.

}  // namespace gpuvigil::elf_format
