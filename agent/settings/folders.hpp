#pragma once

#include <string>

#include "model/paths.hpp"

namespace gpuvigil {

/// Where gpuvigil keeps its files. State and cache are per host, since cluster homes are shared.
struct Folders {
  std::string config;
  std::string state;
  std::string cache;

  /// Under GPUVIGIL_HOME if that is set, else in the platform's places. Creates nothing.
  static Folders locate();

  std::string settings_file() const { return paths::join(config, "settings.toml"); }
  std::string choices_file() const { return paths::join(config, "environments.json"); }
  std::string history_file() const { return paths::join(state, "history.sqlite"); }
  std::string lock_file() const { return paths::join(state, "agent.lock"); }
  std::string port_file() const { return paths::join(state, "port"); }
  std::string log_file() const { return paths::join(state, "agent.log"); }
  std::string receipts() const { return paths::join(state, "fixes"); }
  std::string scratch() const { return paths::join(cache, "scratch"); }
  std::string anatomy_file(const std::string& environment) const {
    return paths::join(cache, digest(environment) + ".anatomy.json");
  }
};

}  // namespace gpuvigil
