#pragma once

#include <memory>

#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "os/files.hpp"

/// `fix --undo`, and the precautions that it shares with `fix --apply`.
namespace gpuvigil {

Result<std::unique_ptr<os::FileLock>> lock_fixes(const Folders& folders);
void warn_of_users(const Environment& environment);

/// Takes back the last `--apply` or, with --env, the last one for that environment.
Exit undo_last_fix(const Arguments& arguments, const Context& context);

}  // namespace gpuvigil
