#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

/// On Windows, a line in a .pth file is the one way to give a single environment more DLL folders that
/// works for every kind of Python, activated or not.
namespace gpuvigil {

/// The file in site-packages that `gpuvigil path --env` writes.
constexpr const char* startup_folders_file = "gpuvigil-libraries.pth";

/// Applies the folders that .pth files and sitecustomize.py spell out for os.add_dll_directory and for
/// PATH. Those that they compute are not seen.
void apply_startup_folders(os::Disk& disk, const Strings& site_folders, WindowsPython& python,
                           Variables& variables);

/// The text of that file, with lines that add the folder to both, ahead of the rest.
std::string with_startup_folder(const std::string& text, const std::string& folder);
std::string without_startup_folder(const std::string& text, const std::string& folder);

}  // namespace gpuvigil
