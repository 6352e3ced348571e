#include "os/desktop.hpp"

#include "os/linux/notifier.hpp"
#include "os/linux/tray_item.hpp"

namespace gpuvigil::os {
namespace {

class BusDesktop final : public Desktop {
 public:
  explicit BusDesktop(Loop& loop)
      : bus_(loop, [this](sd_bus* bus) {
          item_.attach(bus);
          notifier_.attach(bus);
        }) {}

  void show(Tray tray) override {
    item_.show(bus_.get(), std::move(tray));
    bus_.wake();
  }

  void notify(const std::string& tag, Toast toast) override {
    notifier_.notify(bus_.get(), tag, std::move(toast));
    bus_.wake();
  }

 private:
  TrayItem item_;
  Notifier notifier_;
  SessionBus bus_;
};

}  // namespace

size_t toast_capacity() { return 900; }

std::unique_ptr<Desktop> Desktop::create(Loop& loop) { return std::make_unique<BusDesktop>(loop); }

}  // namespace gpuvigil::os
