#pragma once

#include <functional>
#include <string>
#include "messages/messages.hpp"

namespace gpuvigil {

/// Takes what is wrong with an integration, or an empty text once nothing is.
using Complaint = std::function<void(const Message&)>;

}  // namespace gpuvigil
