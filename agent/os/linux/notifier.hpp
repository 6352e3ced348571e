#pragma once

#include <deque>
#include <map>

#include "os/desktop.hpp"
#include "os/linux/bus.hpp"

namespace gpuvigil::os {

/// A client of org.freedesktop.Notifications. A toast that finds no server waits for one: at login
/// the agent may well be up first.
class Notifier {
 public:
  /// Subscribes to the server's signals on a new connection.
  void attach(sd_bus* bus);
  /// `bus` is null while there is no connection.
  void notify(sd_bus* bus, const std::string& tag, Toast toast);

 private:
  struct Tagged {
    std::string tag;
    Toast toast;
  };

  void send_next(sd_bus* bus);
  void send(sd_bus* bus, bool markup);
  static int got_capabilities(sd_bus_message* reply, void* data, sd_bus_error* error);
  static int got_number(sd_bus_message* reply, void* data, sd_bus_error* error);
  static int got_signal(sd_bus_message* signal, void* data, sd_bus_error* error);
  static int server_changed(sd_bus_message* signal, void* data, sd_bus_error* error);

  std::deque<Tagged> waiting_;
  Tagged sent_;
  bool busy_ = false;
  std::map<std::uint32_t, Tagged> on_screen_;
};

}  // namespace gpuvigil::os
