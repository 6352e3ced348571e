#pragma once

#include <string>
#include <string_view>

#include "model/text.hpp"

namespace gpuvigil {

/// The catalogue's text for `id` (see messages/en.txt), with {0}, {1}, ... filled from `arguments`.
std::string say(std::string_view id, const Strings& arguments = {});

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 4 more".
std::string listed(Strings items, size_t most = 12);

}  // namespace gpuvigil
