#pragma once

#include <string>
#include <string_view>

#include "model/text.hpp"

namespace gpuvigil {

enum class Language { English, Chinese };

/// The language that this process speaks. English until it is set; any thread may ask.
Language language();
void set_language(Language language);
/// The language of a locale such as "zh_CN.UTF-8" or "zh-Hans".
Language language_of(const std::string& locale);

/// The catalogue's text for `id` (see messages/en.txt), with {0}, {1}, ... filled from `arguments`.
std::string say(std::string_view id, const Strings& arguments = {}, Language spoken = language());

/// An English text that was made from one of the messages `ids`, in today's language. Any other text stays.
std::string retold(const std::string& text, const Strings& ids);

/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 4 more".
std::string listed(Strings items, size_t most = 12);

}  // namespace gpuvigil
