#pragma once

#include <functional>
#include <memory>
#include <string>

#include "os/linux/sd_bus.hpp"
#include "os/loop.hpp"

namespace gpuvigil::os {

/// The user's D-Bus session, driven by the loop. It reconnects when the bus comes back.
class SessionBus {
 public:
  /// `connected` runs after each new connection, to export objects and subscribe to signals.
  SessionBus(Loop& loop, std::function<void(sd_bus*)> connected);
  ~SessionBus() { disconnect(); }
  SessionBus(const SessionBus&) = delete;
  SessionBus& operator=(const SessionBus&) = delete;

  /// Null while there is no connection.
  sd_bus* get() const { return bus_; }
  /// Call after sending something from outside a D-Bus callback.
  void wake() {
    if (available_) timer_->start({});
  }

 private:
  bool connect();
  void disconnect();
  void process();

  Loop& loop_;
  std::function<void(sd_bus*)> connected_;
  sd_bus* bus_ = nullptr;
  bool available_ = load_sd_bus();
  std::unique_ptr<Subscription> readable_;
  std::unique_ptr<Timer> timer_;
  Duration retry_delay_ = std::chrono::seconds(1);
};

/// Calls `handler` when a service starts or stops.
void when_owner_changes(sd_bus* bus, const std::string& service, sd_bus_message_handler_t handler,
                        void* data);
/// For the fields in which servers interpret a subset of HTML.
std::string escape_markup(const std::string& text);

}  // namespace gpuvigil::os
