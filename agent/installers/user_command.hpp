#pragma once

#include "installers/adapter.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// What the user gave to `try`, as a whole command line.
struct UserCommand {
  const InstallerAdapter* adapter = nullptr;
  Strings words;
};

/// The arguments may start with an installer's own words, as in `uv add numpy`. Otherwise they are for the
/// install command of the tool that has charge of the packages named. An option that would lead the installer
/// out of a stage is an error.
Result<UserCommand> user_command_for(const Snapshot& snapshot, Strings arguments);

}  // namespace gpuvigil
