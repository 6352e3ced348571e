#include "integrations/regression_command.hpp"

#include <spdlog/spdlog.h>

#include "integrations/prompt_news.hpp"
#include "messages/messages.hpp"
#include "model/json.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

constexpr std::chrono::seconds command_patience(60);

/// It leaves out the command itself, which often holds a webhook's secret.
Message failure_of(const os::Exit& exit) {
  if (exit.kind == os::ExitKind::TimedOut)
    return msg("notice.command-hung", {std::to_string(command_patience.count())});
  if (exit.kind == os::ExitKind::NotStarted) return msg("notice.command-failed", {exit.reason});
  if (exit.code == 0) return {};
  const Message status = msg("notice.command-status", {std::to_string(exit.code)});
  const Strings said = lines_of(exit.output);
  return msg("notice.command-failed", {said.empty() ? status : msg("list.comma", {status, said.back()})});
}

}  // namespace

RegressionCommand::~RegressionCommand() {
  if (running_) spdlog::warn("on_regression is cut short, with {} incident(s) untold", inputs_.size() + 1);
}

void RegressionCommand::set_line(const std::string& line) {
  if (line == line_) return;
  line_ = line;
  if (line.empty()) inputs_.clear();
  complain_("");
}

void RegressionCommand::tell(const Incident& incident) {
  if (line_.empty()) return;
  Json json = {{"schema", 1},
               {"host", os::host_name()},
               {"user", os::current_user().name},
               {"text", os::host_name() + ": " + join(account_of(incident), "\n")}};
  json.update(Json(incident));
  inputs_.push_back(ascii_json(dump(json)) + "\n");
  if (!running_) start_next();
}

void RegressionCommand::start_next() {
  running_.reset();
  if (inputs_.empty()) return;
  running_ = os::start_user_command(loop_, line_, std::move(inputs_.front()), command_patience,
                                    [this](const os::Exit& exit) {
                                      complain_(failure_of(exit));
                                      start_next();
                                    });
  inputs_.pop_front();
}

}  // namespace gpuvigil
