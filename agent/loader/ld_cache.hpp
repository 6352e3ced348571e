#pragma once

#include <string_view>

#include "base/text.hpp"

namespace gpuvigil {

/// The 64-bit libraries in the content of /etc/ld.so.cache: the path that wins for each name. `hwcaps` is as
/// in os::LoaderDefaults.
StringMap parse_ld_cache(std::string_view bytes, const Strings& hwcaps = {});

}  // namespace gpuvigil
