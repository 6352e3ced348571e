#pragma once

#include "messages/messages.hpp"
#include "model/traceback.hpp"

namespace gpuvigil {

/// Something that containment kept a module from doing.
struct Refusal {
  std::string what;   ///< A path, or the name of an audit event.
  std::string file;   ///< The module whose import was under way.
  bool felt = false;  ///< The module got an error. Otherwise its write was diverted, or it started a program.
};

/// Why a failure may be containment's doing, going by what was refused before it; empty if it is not.
Message refusal_behind(const Failure& failure, const std::vector<Refusal>& refusals);
/// Likewise for a process that the system confines, going also by the error's words and by what it `printed`.
Message containment_behind(const Failure& failure, const std::vector<Refusal>& refusals,
                           const std::string& printed = {});

}  // namespace gpuvigil
