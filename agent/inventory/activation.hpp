#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"

namespace gpuvigil {

/// What activating an environment would run or set, beyond putting it on PATH.
struct Activation {
  Strings scripts;      ///< In order. Empty if none of them can affect loading.
  StringMap constants;  ///< From `conda env config vars`.
  std::map<std::string, StringMap> set_in;
  std::string powershell_script;
  Strings powershell_lines;  ///< What the user has added to that.
  std::string digest;        ///< Of all the above and the scripts' text.
};

/// Reads files only. An environment that is already active in `terminal` has nothing left to do.
Activation plan_activation(os::Disk& disk, const Environment& environment, const Variables& terminal);

struct Activated {
  Variables variables;
  Strings sourced;  ///< The other scripts that its own have read.
};

/// The variables after it. Scripts run only if `may_run`; otherwise they leave a doubt.
Activated activate(const Activation& activation, const Environment& environment, Variables terminal,
                   bool may_run);

}  // namespace gpuvigil
