#include "server/routes.hpp"

#include <future>

#include "model/assets.hpp"
#include "model/json.hpp"
#include "model/version.hpp"

namespace gpuvigil {
namespace {

constexpr int most_events = 1000;

/// Zero unless the whole text is a number.
int whole_number(const std::string& text) {
  return text.find_first_not_of("0123456789") == std::string::npos ? Version(text)[0] : 0;
}

Reply page(const std::string& path) {
  const std::string name = path == "/" ? "/index.html" : path;
  const StringMap types = {{"html", "text/html; charset=utf-8"},
                           {"css", "text/css; charset=utf-8"},
                           {"js", "text/javascript; charset=utf-8"},
                           {"svg", "image/svg+xml"}};
  const std::string_view content = name.starts_with('/') ? asset("web" + name) : "";
  if (content.empty()) return error_reply(404, "There is nothing at this address.");
  return {.type = value_of(types, after(name, ".")), .body = std::string(content)};
}

}  // namespace

Reply error_reply(int status, const std::string& message) {
  return {.status = status, .body = dump({{"error", message}})};
}

Reply Routes::get(const std::string& path, const StringMap& query) const {
  if (path == "/api/v1/status") return {.body = agent_.board().read()};
  if (path == "/api/v1/timeline" || path.starts_with("/api/v1/incidents/")) return from_history(path, query);
  return page(path);
}

Reply Routes::from_history(const std::string& path, const StringMap& query) const {
  auto database = Database::open(history_file_, Access::Read);
  if (!database) return error_reply(500, database.error().message);
  const History history(*database);
  if (path == "/api/v1/timeline") {
    const int limit = query.contains("limit") ? whole_number(query.at("limit")) : 100;
    if (limit < 1 || limit > most_events)
      return error_reply(400, "limit must be from 1 to " + std::to_string(most_events) + ".");
    const auto environment =
        query.contains("environment") ? std::optional(query.at("environment")) : std::nullopt;
    return {.body = dump({{"schema", 1}, {"events", history.timeline(limit, environment)}})};
  }
  const auto incident = history.incident(whole_number(after(path, "/incidents/")));
  if (!incident) return error_reply(404, "There is no such incident.");
  return {.body = dump({{"schema", 1}, {"incident", *incident}})};
}

Reply Routes::on_loop(std::function<Result<Done>()> action) const {
  const auto task = std::make_shared<std::packaged_task<Result<Done>()>>(std::move(action));
  auto answer = task->get_future();
  loop_.post([task] { (*task)(); });
  if (answer.wait_for(std::chrono::seconds(5)) != std::future_status::ready)
    return error_reply(503, "The agent is busy.");
  const Result<Done> result = answer.get();
  return result ? Reply{.body = "{}"} : error_reply(400, result.error().message);
}

Reply Routes::post(const std::string& path, const StringMap& query) const {
  Agent& agent = agent_;
  os::Loop& loop = loop_;
  if (path == "/api/v1/environments/trust") {
    return on_loop([&agent, environment = value_of(query, "path")] { return agent.trust(environment); });
  }
  const std::map<std::string, os::Task> actions = {{"/api/v1/check", [&agent] { agent.check_now(); }},
                                                   {"/api/v1/pause", [&agent] { agent.set_paused(true); }},
                                                   {"/api/v1/resume", [&agent] { agent.set_paused(false); }},
                                                   {"/api/v1/stop", [&loop] { loop.stop(); }}};
  if (!actions.contains(path)) return error_reply(404, "There is nothing at this address.");
  return on_loop([action = actions.at(path)] {
    action();
    return Result<Done>(Done{});
  });
}

}  // namespace gpuvigil
