#pragma once

#include "messages/messages.hpp"

namespace gpuvigil {

/// A requirement for people: "numpy 1.22 or later" for ">=1.22". What is no range of PEP 440 is shown as it
/// is.
Message in_words(const std::string& package, const std::string& range);

}  // namespace gpuvigil
