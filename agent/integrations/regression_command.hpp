#pragma once

#include <deque>

#include "integrations/complaint.hpp"
#include "model/incident.hpp"
#include "os/user_command.hpp"

namespace gpuvigil {

/// Runs the `on_regression` setting once for each new incident, one at a time and in order.
class RegressionCommand {
 public:
  RegressionCommand(os::Loop& loop, Complaint complain) : loop_(loop), complain_(std::move(complain)) {}
  ~RegressionCommand();
  RegressionCommand(const RegressionCommand&) = delete;
  RegressionCommand& operator=(const RegressionCommand&) = delete;

  /// An empty line means none. Another line than before ends the complaint about that one.
  void set_line(const std::string& line);
  void tell(const Incident& incident);

 private:
  void start_next();

  os::Loop& loop_;
  Complaint complain_;
  std::string line_;
  std::deque<std::string> inputs_;
  std::unique_ptr<os::Subscription> running_;
};

}  // namespace gpuvigil
