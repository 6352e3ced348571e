#pragma once

#include "os/desktop.hpp"
#include "os/linux/bus.hpp"

namespace gpuvigil::os {

/// A StatusNotifierItem with its com.canonical.dbusmenu.
class TrayItem {
 public:
  /// Exports the objects on a new connection.
  void attach(sd_bus* bus);
  /// `bus` is null while there is no connection.
  void show(sd_bus* bus, Tray tray);

 private:
  friend struct TrayMethods;

  void register_with_panel(sd_bus* bus) const;

  Tray tray_;
  bool visible_ = false;
  std::uint32_t menu_revision_ = 0;
  /// Items get new numbers when the menu changes, so that a click on an old menu does nothing.
  int first_item_id_ = 1;
};

}  // namespace gpuvigil::os
