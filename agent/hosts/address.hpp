#pragma once

#include "base/command.hpp"
#include "messages/messages.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// A host as the user names it, and the commands that reach it.
struct HostAddress {
  enum class Kind { Ssh, Wsl };
  Kind kind = Kind::Ssh;
  std::string name;

  /// Takes "ssh:HOST" or "wsl:NAME". What could be read as an option, or by a shell, is refused.
  static Result<HostAddress> parse(const std::string& typed);
  std::string text() const { return (kind == Kind::Ssh ? "ssh:" : "wsl:") + name; }

  /// The first word is the program's name, which is still to be found on PATH.
  Command relay_command(bool share_connection) const;
};

/// Lists the WSL distributions that are running, and starts none.
Command running_distributions_command();
bool lists_distribution(const std::string& output, const std::string& name);

/// Why a host is out of touch, and what to type about it.
struct Trouble {
  Message problem;
  Message advice;
  std::string command;
};

/// From how the relay's command ended. `answered` says that a relay had spoken before.
Trouble trouble_after(const HostAddress& host, int status, const std::string& errors, bool answered);
Trouble agent_not_running(const HostAddress& host);
Trouble distribution_stopped(const HostAddress& host);

}  // namespace gpuvigil
