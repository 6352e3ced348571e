// `gpuvigil relay`, which another machine's agent runs here. It only passes on what this machine's agent
// says.
#include <iostream>
#include <mutex>
#include <thread>

#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "hosts/protocol.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "server/http.hpp"

namespace gpuvigil {
namespace {

void send_line(const Json& fields) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  os::write_text(os::Stream::Output, encode_line(fields));
}

void answer_request(Json& request) {
  const bool is_whole = request["route"].is_string() && request["query"].is_object() &&
                        std::ranges::all_of(request["query"], &Json::is_string) &&
                        !request["query"].contains("host");
  const auto port = agent_port(Folders::locate());
  Result<Reply> reply = error_reply(400, msg("refusal.can-done-only-host"));
  if (is_whole && may_relay(request["kind"], request["route"]))
    reply = call_agent(port.value_or(0), request["kind"] == "get" ? Method::Get : Method::Post,
                       "/api/v1/" + request["route"].get<std::string>(), request["query"].get<StringMap>());
  Json line = {{"kind", "reply"},
               {"id", request["id"]},
               {"status", reply ? reply->status : 502},
               {"body", reply ? parse_object(reply->body) : Json()}};
  if (dump_stored(line).size() > LineReader::longest / 8)
    line["body"] = nullptr;  // Escaping can make it six times as long.
  send_line(line);
}

/// Sends the agent's report, unless the other side has just that. Gives whether the agent has answered.
bool pass_on_report(std::optional<int> port) {
  static std::mutex mutex;
  static Json last;
  const std::lock_guard lock(mutex);
  const auto reply =
      port ? call_agent(*port, Method::Get, "/api/v1/status", {{"language", name_of(language())}}) : Error();
  const bool has_answered = reply && reply->status == 200;
  Json report = parse_object(has_answered ? reply->body : "");
  // Without its own hosts, or two machines that watch each other would pass one change round for ever.
  for (const char* key : {"hosts", "status"}) report.erase(key);
  const Json line = has_answered ? Json{{"kind", "status"}, {"report", report}} : Json{{"kind", "no-agent"}};
  if (line != std::exchange(last, line)) send_line(line);
  return has_answered;
}

[[noreturn]] void pass_on_reports() {
  while (true) {
    if (const auto port = agent_port(Folders::locate()))
      follow_agent(*port, [&] { return pass_on_report(port); });
    pass_on_report(agent_port(Folders::locate()));
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

void take_line(Json& line) {
  if (line["kind"] != "speak" || !line["language"].is_string()) return answer_request(line);
  set_language(line["language"].get<Language>());
  pass_on_report(agent_port(Folders::locate()));
}

/// Each terminal or editor that is opened in a distribution has a WSL_INTEROP of its own, and so has each
/// relay.
bool user_has_session() {
  return std::ranges::any_of(os::processes(), [](const os::ProcessInfo& each) {
    return !each.command.empty() &&
           !matches_any({"gpuvigil*", "exe", "init"}, paths::name(each.command[0])) &&
           os::variables_of(each.id).contains("WSL_INTEROP");
  });
}

/// WSL shuts a distribution down once nothing that Windows has started runs in it, and the relay is such a
/// thing.
[[noreturn]] void leave_with_user() {
  while (user_has_session()) std::this_thread::sleep_for(std::chrono::seconds(10));
  send_line({{"kind", "leaving"}});
  std::_Exit(0);
}

}  // namespace

Exit relay(const Arguments& arguments) {
  os::leave_current_folder();
  std::thread(pass_on_reports).detach();
  if (arguments.leave_with_user) std::thread(leave_with_user).detach();
  LineReader reader;
  for (std::string text; std::getline(std::cin, text);) {
    for (RelayLine& line : reader.take(text + "\n")) {
      if (line.state == LineState::Good) take_line(line.fields);
    }
  }
  std::_Exit(0);  // The other threads never end.
}

}  // namespace gpuvigil
