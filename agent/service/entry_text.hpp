#pragma once

#include <string>

#include "base/command.hpp"
#include "messages/result.hpp"

/// What each way of starting at login is given. All three have their own rules for quoting.
namespace gpuvigil {

struct LoginCommand {
  Command command;
  StringMap variables;  ///< Those that move gpuvigil's folders.
};

/// The files of service/, with this command in them.
Result<std::string> unit_text(const LoginCommand& login);
Result<std::string> autostart_text(const LoginCommand& login);
/// Windows' Run key has no place for variables.
Result<std::string> run_key_text(const Command& command);

/// The program that one of those texts starts; empty if that cannot be told.
std::string program_in(const std::string& text);
/// The entry's command line, as it is written there.
std::string command_in(const std::string& text);
/// Whether a file was made from one of those, and so may be replaced or removed.
bool is_managed(const std::string& text);

}  // namespace gpuvigil
