#pragma once

#include "installers/adapter.hpp"

/// What pip and uv say that their settings are. Only they know all the files and spellings that count.
namespace gpuvigil {

/// Those in force for `pip install`, by their long names. If the environment has no pip, the one that its
/// Python would install is asked, or else any on PATH. Empty if there is none.
Result<StringMap> ask_pip(const Snapshot& snapshot, const ToolStart& start);
/// The same, from what `pip config list` has printed.
StringMap pip_settings_in(const std::string& listing);

/// The lines of `uv pip install --show-settings`, without their indents.
Result<Strings> ask_uv(const std::string& program, const ToolStart& start);
/// The variables that have uv look for packages where pip would.
StringMap pips_indexes_for_uv(const StringMap& pip_settings);

/// Stands for an index's address that may hold a secret, and so is neither kept nor shown.
constexpr const char* private_address = "private";
/// The address itself, or else `private_address`.
std::string showable_address(const std::string& address);

}  // namespace gpuvigil
