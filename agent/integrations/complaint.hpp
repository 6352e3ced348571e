#pragma once

#include <functional>
#include <string>

namespace gpuvigil {

/// Takes what is wrong with an integration, or an empty text once nothing is.
using Complaint = std::function<void(const std::string&)>;

}  // namespace gpuvigil
