#pragma once

#include <systemd/sd-bus.h>

/// libsystemd is loaded only when the agent looks for a desktop, so that the program also starts where there
/// is none. Inside this namespace, the pointers below hide the library's functions of the same names.
namespace gpuvigil::os {

// clang-format off
#define GPUVIGIL_SD_BUS_FUNCTIONS(EACH) \
  EACH(sd_bus_add_match_async) EACH(sd_bus_add_object_vtable) EACH(sd_bus_call_async) \
  EACH(sd_bus_call_method_async) EACH(sd_bus_close_unref) EACH(sd_bus_emit_signal) EACH(sd_bus_get_events) \
  EACH(sd_bus_get_fd) EACH(sd_bus_get_timeout) EACH(sd_bus_get_unique_name) EACH(sd_bus_is_ready) \
  EACH(sd_bus_match_signal_async) EACH(sd_bus_message_append) EACH(sd_bus_message_append_array) \
  EACH(sd_bus_message_close_container) EACH(sd_bus_message_enter_container) \
  EACH(sd_bus_message_exit_container) EACH(sd_bus_message_get_bus) EACH(sd_bus_message_get_error) \
  EACH(sd_bus_message_is_method_error) EACH(sd_bus_message_is_signal) EACH(sd_bus_message_new_method_call) \
  EACH(sd_bus_message_new_method_return) EACH(sd_bus_message_open_container) EACH(sd_bus_message_read) \
  EACH(sd_bus_message_skip) EACH(sd_bus_message_unref) EACH(sd_bus_open_user) EACH(sd_bus_process) \
  EACH(sd_bus_reply_method_return) EACH(sd_bus_send)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define GPUVIGIL_DECLARE(name) inline decltype(&::name) name = nullptr;
GPUVIGIL_SD_BUS_FUNCTIONS(GPUVIGIL_DECLARE)
#undef GPUVIGIL_DECLARE

/// Each table of methods points to this. The library only asks whether that pointer is null.
inline const unsigned sd_bus_object_vtable_format = 242;

/// None of the pointers may be used unless this has given true.
bool load_sd_bus();

}  // namespace gpuvigil::os
