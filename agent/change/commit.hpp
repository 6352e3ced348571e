#pragma once

#include "change/receipt.hpp"
#include "stage/clone.hpp"

namespace gpuvigil {

/// Moving a stage's files into the environment, and out again. Each happens whole or not at all.

/// The receipt appears with the last of the files. What they replace is kept.
Result<Done> commit_files(const std::vector<Difference>& differences, Receipt& receipt);
/// The paths that have been changed since the commit, so that to take it back would destroy something.
Strings later_changes(const Receipt& receipt);
/// Puts the kept files back, and discards the receipt.
Result<Done> revert(const Receipt& receipt);
/// Takes back all that a receipt has on record. `tell` is given a line for each thing outside the
/// environment.
Result<Done> take_back(Receipt& receipt, const Echo& tell);
/// Where the journal of either lies while it is under way.
std::string journal_of(const std::string& receipt_folder);

}  // namespace gpuvigil
