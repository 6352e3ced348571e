#pragma once

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Looks at TensorBoard beside TensorFlow. `terminal` are the variables before any activation.
TensorBoard inspect_tensorboard(os::Disk& disk, const Snapshot& snapshot, const StringMap& terminal);

}  // namespace gpuvigil
