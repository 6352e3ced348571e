#pragma once

#include "messages/result.hpp"
#include "settings/folders.hpp"

/// The secret that shows a request to come from the user's own account, and not just through a port that
/// the user has forwarded. It lasts from one run of the agent to the next, so that a browser stays let in.
namespace gpuvigil {

/// Empty if no agent has made one.
std::string read_token(const Folders& folders);
/// Makes one if there is none.
Result<std::string> ensure_token(const Folders& folders);

}  // namespace gpuvigil
