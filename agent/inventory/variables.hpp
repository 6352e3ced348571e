#pragma once

#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"

namespace gpuvigil {

/// The variables that decide what a Python process loads. A change in one is a change to blame.
const Strings& loading_variables();

/// Only those, and the ones that say where environments are. The rest may hold secrets.
StringMap relevant_variables(const StringMap& all);

/// The entries of PATH with no DLL, and none of the programs that packages look for as they are imported.
Strings idle_folders_in(os::Disk& disk, const StringMap& variables, Platform platform);

/// `variables`, with the few that any program expects (HOME, USER, LANG, a PATH).
StringMap with_basic_variables(StringMap variables);

/// The entries of LD_LIBRARY_PATH and PATH that were plainly meant to be something else.
std::vector<MistypedEntry> mistyped_entries(os::Disk& disk, const Variables& variables, const os::User& user);

/// The variables such as CUDA_PATH that name the bin of a toolkit, each with the toolkit.
StringMap misrooted_variables(os::Disk& disk, const StringMap& variables);

}  // namespace gpuvigil
