#pragma once

#include <optional>

#include "fix/listener.hpp"
#include "history/database.hpp"
#include "settings/choices.hpp"
#include "settings/settings.hpp"

namespace gpuvigil {

/// What all work on an environment starts from, whoever has asked for it.
struct Context {
  Folders folders;
  Settings settings;
  Choices choices;
  Listener listener;

  static Result<Context> load(const Folders& folders, Listener listener = {});
};

/// For reading. Nothing if no agent has ever run.
Result<std::optional<Database>> open_history(const Folders& folders);

}  // namespace gpuvigil
