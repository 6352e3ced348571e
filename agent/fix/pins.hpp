#pragma once

#include "model/snapshot.hpp"

/// The lines that `--pin` writes into an installer's file, among those of the user's own.
namespace gpuvigil {

/// The file's text without gpuvigil's pins of the `dropped` packages, and with the `added` requirements.
std::string with_pins(const std::string& text, const Strings& dropped, const Strings& added);

/// Tells of each pin of gpuvigil's that holds a package which these arguments of an installer name.
Messages pins_in_the_way(const Snapshot& snapshot, const Strings& words);

}  // namespace gpuvigil
