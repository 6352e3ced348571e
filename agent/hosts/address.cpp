#include "hosts/address.hpp"

namespace gpuvigil {
namespace {

/// A shell that is not a login shell has no ~/.local/bin on its PATH. This line means the same in sh, fish
/// and csh.
constexpr const char* start_relay = R"(PATH="$PATH:$HOME/.local/bin"; exec gpuvigil relay)";
constexpr const char* install_there =
    "pipx install --force ./gpuvigil-*linux*.whl && ~/.local/bin/gpuvigil service install";

}  // namespace

Result<HostAddress> HostAddress::parse(const std::string& typed) {
  const std::string kind = lower(trim(before(typed, ":")));
  const HostAddress address{kind == "wsl" ? Kind::Wsl : Kind::Ssh, trim(after(typed, ":"))};
  if ((kind != "ssh" && kind != "wsl") || address.name.empty())
    return Error{"name a host as ssh:HOST or wsl:NAME, such as ssh:gpu-box"};
  const std::string_view signs = address.kind == Kind::Ssh ? "._-@:" : "._-";
  const auto is_plain = [&](char c) {
    return static_cast<unsigned char>(c) > 0x7F || std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           contains(signs, {&c, 1});
  };
  if (address.name.size() > 255 || address.name.starts_with('-') || contains(address.name, "@-") ||
      !std::ranges::all_of(address.name, is_plain))
    return Error{"a host's name has at most 255 letters, digits and the signs " + std::string(signs) +
                 ", and does not start with a dash; give options in ~/.ssh/config"};
  if (std::ranges::count(address.name, ':') == 1)
    return Error{"ssh takes no port after a host's name; give that host a Port in ~/.ssh/config"};
  return address;
}

Command HostAddress::relay_command(bool share_connection) const {
  if (kind == Kind::Wsl)
    return {
        "wsl", "--distribution", name, "--exec", "sh", "-c", start_relay + std::string(" --leave-with-user")};
  Command command = {"ssh", "-T"};
  // It asks nothing, learns no key, and leaves alone the forwardings and shared connections of the user's own
  // sessions.
  for (const char* option :
       {"BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ConnectTimeout=20",
        "ServerAliveInterval=15", "ServerAliveCountMax=3", "ClearAllForwardings=yes", "ForwardAgent=no",
        "ForwardX11=no", "ControlMaster=no", "PermitLocalCommand=no", "RemoteCommand=none"})
    append(command, {"-o", option});
  // Over a connection that another ssh holds, the options that notice a dead one have no effect.
  if (!share_connection) append(command, {"-o", "ControlPath=none"});
  append(command, {"--", name, "sh -c '" + std::string(start_relay) + "'"});
  return command;
}

Command running_distributions_command() { return {"wsl", "--list", "--running", "--quiet"}; }

bool lists_distribution(const std::string& output, const std::string& name) {
  // It writes UTF-16 unless WSL_UTF8 is set, and names are ASCII.
  return has(lines_of(lower(replace_all(output, std::string(1, '\0'), ""))), lower(name));
}

Trouble trouble_after(const HostAddress& host, int status, const std::string& errors, bool answered) {
  constexpr int no_such_command = 127;
  if (!answered && status == no_such_command)
    return {msg("host.not-installed"), msg("host.install", {host.name}), install_there};
  const Strings lines = lines_of(replace_all(errors, std::string(1, '\0'), ""));
  const std::string said = lines.empty() ? "" : lines.back().substr(0, 300);
  if (answered) return {msg("host.lost"), msg("host.retries")};
  const Message problem = said.empty() ? msg("host.lost") : msg("host.unreachable", {said});
  if (host.kind == HostAddress::Kind::Wsl || status < 0) return {problem, msg("host.retries")};
  return {problem, contains(errors, "Host key verification failed") ? msg("host.key") : msg("host.login"),
          "ssh " + host.name};
}

Trouble agent_not_running(const HostAddress& host) {
  return {msg("host.no-agent"), msg("host.start", {host.name}), "gpuvigil service install"};
}

Trouble distribution_stopped(const HostAddress& host) {
  return {msg("host.stopped"), msg("host.stopped.advice"), "wsl --distribution " + host.name};
}

}  // namespace gpuvigil
