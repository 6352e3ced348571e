#pragma once

#include "change/receipt.hpp"
#include "os/file_system.hpp"
#include "stage/clone.hpp"

namespace gpuvigil {

/// Moving a stage's files into the environment, and out again. Each happens whole or not at all.

/// The receipt appears with the last of the files. What they replace is kept.
Result<Done> commit_files(os::FileSystem& files, const std::vector<Difference>& differences,
                          Receipt& receipt);
/// The paths that have been changed since the commit, so that to take it back would destroy something.
Strings later_changes(os::FileSystem& files, const Receipt& receipt);
/// Puts the kept files back, and discards the receipt.
Result<Done> revert(os::FileSystem& files, const Receipt& receipt);
/// Takes back all that a receipt has on record. `tell` is given a line for each thing outside the
/// environment.
Result<Done> take_back(os::FileSystem& files, Receipt& receipt, const Echo& tell);
/// Takes back a change whose check was cut short, which stays marked as such if that fails.
Result<Done> take_back_unchecked(os::FileSystem& files, const std::string& receipt_folder);
/// What became of a commit or an undo that was interrupted.
struct Recovery {
  Messages told;         ///< Empty if none was.
  bool is_whole = true;  ///< Otherwise files are still in the middle of one.
};

/// Brings what a killed process has left of a receipt to a whole state.
void recover_receipt(os::FileSystem& files, const std::string& folder, Recovery& recovery);

/// Where the journal of either lies while it is under way.
std::string journal_of(const std::string& receipt_folder);

}  // namespace gpuvigil
