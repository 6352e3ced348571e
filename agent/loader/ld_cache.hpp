#pragma once

#include <string_view>

#include "model/text.hpp"

namespace gpuvigil {

/// The 64-bit libraries in the content of /etc/ld.so.cache: the path that wins for each name.
StringMap parse_ld_cache(std::string_view bytes);

}  // namespace gpuvigil
