#pragma once

#include "messages/result.hpp"
#include "settings/folders.hpp"

/// What `status`, `stop` and `service` share.
namespace gpuvigil {

/// Whether the user sits at another machine, or at least at no desktop of this one.
bool is_headless();
/// If so, says how to reach the dashboard.
void print_tunnel(int port);

/// Returns once it has ended. False if none was running.
Result<bool> stop_running_agent();

}  // namespace gpuvigil
