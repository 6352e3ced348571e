#pragma once

#include <string>

#include "base/text.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// Asks the user's own systemd, and gives what it printed. The error has its words.
Result<std::string> systemctl(const Strings& arguments);

/// Whether that systemd runs from boot, and not just while the user is logged in.
bool user_lingers();

}  // namespace gpuvigil
