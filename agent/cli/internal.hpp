#pragma once

#include "base/text.hpp"

namespace gpuvigil {

/// `gpuvigil internal ...` is how the program starts children of itself. It is no public interface.
int run_internal(const Strings& words);

}  // namespace gpuvigil
