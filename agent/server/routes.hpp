#pragma once

#include <string>

#include "app/agent.hpp"

namespace gpuvigil {

struct Reply {
  int status = 200;
  std::string type = "application/json";
  std::string body;
};

Reply error_reply(int status, const std::string& message);

/// What the dashboard's addresses answer, apart from the event stream. For use from any thread.
class Routes {
 public:
  Routes(os::Loop& loop, Agent& agent, std::string history_file)
      : loop_(loop), agent_(agent), history_file_(std::move(history_file)) {}

  Reply get(const std::string& path, const StringMap& query) const;
  Reply post(const std::string& path, const StringMap& query) const;

 private:
  Reply from_history(const std::string& path, const StringMap& query) const;
  Reply on_loop(std::function<Result<Done>()> action) const;

  os::Loop& loop_;
  Agent& agent_;
  std::string history_file_;
};

}  // namespace gpuvigil
