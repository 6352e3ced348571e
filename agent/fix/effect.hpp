#pragma once

#include <optional>

#include "model/command.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

enum class EffectKind {
  Packages,    ///< The environment's installer changes its packages.
  Append,      ///< Lines are added to the script `paths[0]`.
  Replace,     ///< Each of `paths` is made, replaced or removed.
  Link,        ///< The files that fit `patterns` are linked into the folder `paths[0]`.
  Folder,      ///< An empty folder is made.
  Reversible,  ///< `inverse` takes it back.
};

/// What one command of a fix changes.
struct Effect {
  EffectKind kind = EffectKind::Packages;
  Strings paths;
  Strings patterns;
  Command inverse;
};

/// Nothing for a command that gpuvigil leaves to the user: one that needs other rights, writes outside the
/// environment and the home folder, runs an untrusted environment's code, or cannot be taken back.
std::optional<Effect> effect_of(const Command& command, const Snapshot& snapshot);

}  // namespace gpuvigil
