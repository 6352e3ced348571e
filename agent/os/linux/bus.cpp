#include "os/linux/bus.hpp"

#include <poll.h>

#include "os/system.hpp"

namespace gpuvigil::os {

SessionBus::SessionBus(Loop& loop, std::function<void(sd_bus*)> connected)
    : loop_(loop), connected_(std::move(connected)), timer_(make_timer(loop, [this] { process(); })) {
  wake();
}

bool SessionBus::connect() {
  if (sd_bus_open_user(&bus_) < 0) return false;
  readable_ = when_readable(loop_, sd_bus_get_fd(bus_), [this] { process(); });
  connected_(bus_);
  return true;
}

void SessionBus::disconnect() {
  readable_.reset();
  if (bus_ != nullptr) bus_ = sd_bus_close_unref(bus_);
}

void SessionBus::process() {
  int result = bus_ != nullptr || connect() ? 1 : -1;
  while (result > 0) result = sd_bus_process(bus_, nullptr);
  if (result < 0) {
    disconnect();
    timer_->start(retry_delay_);
    retry_delay_ = std::min<Duration>(retry_delay_ * 2, std::chrono::minutes(1));
    return;
  }
  if (sd_bus_is_ready(bus_) > 0) retry_delay_ = std::chrono::seconds(1);

  std::uint64_t due_us = UINT64_MAX;
  sd_bus_get_timeout(bus_, &due_us);
  if ((sd_bus_get_events(bus_) & POLLOUT) != 0) {
    timer_->start(Duration(10));
  } else if (due_us != UINT64_MAX) {
    timer_->start(Duration(due_us / 1000) - monotonic());
  } else {
    timer_->stop();
  }
}

void when_owner_changes(sd_bus* bus, const std::string& service, sd_bus_message_handler_t handler,
                        void* data) {
  const std::string rule =
      "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='" + service + "'";
  sd_bus_add_match_async(bus, nullptr, rule.c_str(), handler, nullptr, data);
}

std::string escape_markup(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

}  // namespace gpuvigil::os
