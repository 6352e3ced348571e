#pragma once

#include <memory>
#include <string>

#include "server/routes.hpp"

/// The only code that knows the HTTP library.
namespace gpuvigil {

/// Serves the dashboard on 127.0.0.1 from threads of its own, until it is destroyed.
class Server {
 public:
  /// A `port` of zero means 6006 or the next free one. Nothing is answered before `start`.
  static Result<std::unique_ptr<Server>> bind(int port, const Routes& routes, PublishedReport& published);
  virtual ~Server() = default;

  virtual int port() const = 0;
  virtual void start() = 0;
  /// Gives up the port. Requests that are under way are still answered.
  virtual void stop() = 0;
};

/// Whether `Server::bind` would get that port now.
Result<Done> try_port(int port);

std::string dashboard_address(int port);
/// For the user's own browser. `page` is empty, or like "/#/incidents/3".
std::string dashboard_address(int port, const std::string& token, const std::string& page = "");

enum class Method { Get, Post };

/// Asks the agent on that port, and gives its answer whatever that is.
Result<Reply> call_agent(int port, Method method, const std::string& path, const StringMap& query);

/// Calls `changed` now and after each change of the agent's report. Returns once the agent no longer answers.
/// It also ends when `changed` returns false.
void follow_agent(int port, const std::function<bool()>& changed);

/// Asks the agent on that port, and gives the body of its answer if that is a success.
Result<std::string> ask_agent(int port, Method method, const std::string& path);

}  // namespace gpuvigil
