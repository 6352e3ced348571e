#pragma once

#include "model/report.hpp"
#include "os/desktop.hpp"

namespace gpuvigil {

/// Each has its own shape as well as its own colour.
enum class Signal {
  Grey,   ///< A square with two bars: paused, or watching nothing.
  Green,  ///< A circle with a tick.
  Amber,  ///< A triangle with an exclamation mark: warnings, old faults, things not checked.
  Red,    ///< An octagon with a cross: something that worked is broken, or the driver is.
};

Signal signal_of(const Report& report);

os::Image draw_icon(Signal signal, int size);

}  // namespace gpuvigil
