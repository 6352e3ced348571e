#include "desktop/icon.hpp"

#include <array>
#include <cmath>

namespace gpuvigil {
namespace {

// Shapes are distances to their outlines, negative inside, on a square from -1 to 1 with y downwards.
struct Point {
  double x;
  double y;
};

double stroke(Point p, Point from, Point to, double radius) {
  const Point along{to.x - from.x, to.y - from.y};
  const double length = (along.x * along.x) + (along.y * along.y);
  const double t =
      length == 0 ? 0
                  : std::clamp((((p.x - from.x) * along.x) + ((p.y - from.y) * along.y)) / length, 0.0, 1.0);
  return std::hypot(p.x - from.x - (t * along.x), p.y - from.y - (t * along.y)) - radius;
}

double outline(Signal signal, Point p) {
  const double x = std::abs(p.x);
  const double y = std::abs(p.y);
  switch (signal) {
    case Signal::Green: return std::hypot(x, y) - 0.92;
    case Signal::Amber: return std::max(p.y - 0.84, (0.88 * x) - (0.475 * (p.y + 0.95)));
    case Signal::Red: return std::max({x, y, (x + y) * 0.7071}) - 0.92;
    default: return std::hypot(std::max(x - 0.55, 0.0), std::max(y - 0.55, 0.0)) - 0.28;
  }
}

double glyph(Signal signal, Point p) {
  const Point mirrored{std::abs(p.x), std::abs(p.y)};
  switch (signal) {
    case Signal::Green:
      return std::min(stroke(p, {-0.42, 0.04}, {-0.12, 0.34}, 0.12),
                      stroke(p, {-0.12, 0.34}, {0.44, -0.3}, 0.12));
    case Signal::Amber:
      return std::min(stroke(p, {0, -0.28}, {0, 0.2}, 0.11), stroke(p, {0, 0.56}, {0, 0.56}, 0.12));
    case Signal::Red: return stroke(mirrored, {0, 0}, {0.34, 0.34}, 0.12);
    default: return stroke(mirrored, {0.24, 0}, {0.24, 0.32}, 0.12);
  }
}

}  // namespace

Signal signal_of(const Report& report) {
  if (report.paused) return Signal::Grey;
  Signal signal = Signal::Grey;
  const auto weigh = [&signal](const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const bool red =
          finding.severity == Severity::Error && (finding.is_regression() || is_driver_fault(finding.code));
      if (finding.needs_attention()) signal = std::max(signal, red ? Signal::Red : Signal::Amber);
    }
  };
  const auto weigh_machine = [&](const auto& machine) {
    weigh(machine.machine.findings);
    for (const EnvironmentReport& environment : machine.environments) {
      if (environment.checked_at) signal = std::max(signal, Signal::Green);
      weigh(environment.findings);
    }
  };
  weigh_machine(report);
  for (const HostReport& host : report.hosts) {
    weigh_machine(host);
    const bool is_known = std::ranges::any_of(
        host.environments, [](const EnvironmentReport& each) { return each.checked_at.has_value(); });
    if (!is_known || host.paused) signal = std::max(signal, Signal::Amber);
  }
  return signal;
}

os::Image draw_icon(Signal signal, int size) {
  using Colour = std::array<double, 3>;
  const std::array<Colour, 4> fills = {{{128, 134, 142}, {31, 157, 85}, {245, 176, 20}, {217, 45, 45}}};
  const Colour& fill = fills.at(static_cast<size_t>(signal));
  const double ink = signal == Signal::Amber ? 32 : 255;
  const auto coverage = [size](double distance) { return std::clamp(0.5 - (distance * size / 2), 0.0, 1.0); };

  os::Image image{.size = size};
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      const Point p{((column + 0.5) * 2 / size) - 1, ((row + 0.5) * 2 / size) - 1};
      image.argb.push_back(static_cast<std::uint8_t>(255 * coverage(outline(signal, p))));
      for (const double channel : fill) {
        image.argb.push_back(static_cast<std::uint8_t>(std::lerp(channel, ink, coverage(glyph(signal, p)))));
      }
    }
  }
  return image;
}

}  // namespace gpuvigil
