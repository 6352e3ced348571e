// The agent's side of the user's choices and settings.
#include <spdlog/spdlog.h>

#include "app/agent.hpp"

namespace gpuvigil {

const std::vector<Finding>* Agent::findings_in(const std::string& path) const {
  if (path.empty()) return &machine_.findings;
  return reports_.contains(path) ? &reports_.at(path).findings : nullptr;
}

Result<Done> Agent::choose(const std::function<void(Choices&)>& edit) {
  auto saved = edit_choices(options_.folders, edit);
  reload_settings();
  return saved;
}

Result<Done> Agent::trust(const std::string& path) {
  if (!environments_.contains(path)) return Error{"no such environment is watched"};
  return choose([&](Choices& choices) { add_once(choices.trusted, path); });
}

Result<Done> Agent::set_ignored(const std::string& path, bool ignored) {
  if (!ignored) return choose([&](Choices& choices) { std::erase(choices.ignored, path); });
  if (!environments_.contains(path)) return Error{"no such environment is watched"};
  if (!options_.environments.empty())
    return Error{"it was named with --env, so it is watched until the agent stops"};
  return choose([&](Choices& choices) { add_once(choices.ignored, path); });
}

Result<Done> Agent::mute(const Mute& which) {
  const std::vector<Finding>* findings = findings_in(which.environment);
  const Finding wanted{.code = which.code, .subject = which.subject};
  const Finding* finding =
      findings == nullptr ? nullptr
                          : first_where(*findings, [&](const Finding& each) { return each.same_as(wanted); });
  if (finding == nullptr) return Error{"there is no such finding now"};
  const Mute mute{which.environment, which.code, which.subject, finding->signature};
  return choose([&](Choices& choices) { add_once(choices.muted, mute); });
}

Result<Done> Agent::unmute(const Mute& which) {
  return choose([&](Choices& choices) {
    std::erase_if(choices.muted, [&](const Mute& each) {
      return each.environment == which.environment && each.code == which.code &&
             each.subject == which.subject;
    });
  });
}

/// So that a fault which was mended and comes back is heard of. A mute of something that only a terminal
/// sees is not the agent's to drop.
void Agent::drop_spent_mutes(const std::string& path, const std::vector<Finding>& findings) {
  const std::vector<Finding>* before = findings_in(path);
  const auto is_spent = [&](const Mute& mute) {
    const auto covered = [&](const Finding& each) { return mute.covers(path, each); };
    return before != nullptr && std::ranges::any_of(*before, covered) &&
           std::ranges::none_of(findings, covered);
  };
  if (std::erase_if(options_.choices.muted, is_spent) == 0) return;
  const auto saved =
      edit_choices(options_.folders, [&](Choices& choices) { std::erase_if(choices.muted, is_spent); });
  if (!saved) spdlog::warn("{}", saved.error().message.str());
}

Result<Done> Agent::set_setting(const std::string& key, const std::string& value) {
  auto saved = save_setting(options_.folders.settings_file(), key, value);
  reload_settings();
  return saved;
}

}  // namespace gpuvigil
