#pragma once

#include <optional>
#include <string>

#include "server/reply.hpp"
#include "settings/folders.hpp"

/// The routes that are answered from the history, without the agent's thread.
namespace gpuvigil {

/// Nothing if `route`, which is what follows /api/v1/, is none of those.
std::optional<Reply> answer_from_history(const Folders& folders, const std::string& route,
                                         const StringMap& query);

}  // namespace gpuvigil
