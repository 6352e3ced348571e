#pragma once

#include <memory>
#include <optional>
#include <string>

#include "binary/binary_file.hpp"
#include "binary/pe.hpp"

/// What can be asked of a library on either system. The form of its path says which kind it is.
namespace gpuvigil {

struct LibraryFile {
  int machine = 0;
  std::string soname;  ///< The name that it was built under.
  std::string version;
};

/// Null if the file is not a sound binary.
std::unique_ptr<BinaryFile> open_binary(os::Disk& disk, const std::string& path);
/// The processor that a binary is for; nothing if it cannot be read.
std::optional<int> machine_of(os::Disk& disk, const std::string& path);
/// The names of the libraries that a binary links.
Strings libraries_needed_by(os::Disk& disk, const std::string& path);

/// Nothing unless it is a sound library.
std::optional<LibraryFile> describe_library(os::Disk& disk, const std::string& path);
LibraryFile describe_library(const PeFile& file, const std::string& path);

}  // namespace gpuvigil
