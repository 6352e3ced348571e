#pragma once

#include <optional>
#include <string>

#include "service/entry_text.hpp"

/// Starting the agent at login, for this user alone.
namespace gpuvigil {

enum class Starter { Systemd, Autostart, RunKey };

struct LoginEntry {
  Starter starter = Starter::Systemd;
  std::string place;  ///< A file, or a registry key.
  std::string text;
};

/// The entry that is in force, whoever made it.
std::optional<LoginEntry> current_login_entry();

/// The entry that suits this machine. Nothing is changed yet.
Result<LoginEntry> plan_login_entry(const LoginCommand& login);
/// Puts it in place of any earlier one.
Result<Done> add_login_entry(const LoginEntry& entry);
/// Starts the agent now, as the entry will at login.
Result<Done> start_login_entry(const LoginEntry& entry, const LoginCommand& login);
/// Gives the places of those that there were. A file that the user wrote is left alone.
Result<Strings> remove_login_entries();

}  // namespace gpuvigil
