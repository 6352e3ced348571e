#pragma once

#include "fix/search.hpp"

namespace gpuvigil {

/// An install that is near to the user's, and breaks nothing. What they asked for is kept if it can be.
/// `seen` is how their own came out.
Goal harmless_install(const Strings& arguments, const Snapshot& before, const Assessment& seen);

}  // namespace gpuvigil
