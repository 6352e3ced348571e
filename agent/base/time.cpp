#include "base/time.hpp"

#include <array>
#include <cstdio>

#include "base/text.hpp"
#include "base/version.hpp"

namespace gpuvigil {

using namespace std::chrono;

std::string to_iso(Time time) {
  const auto midnight = floor<days>(time);
  const year_month_day date(midnight);
  const auto elapsed = static_cast<int>(floor<seconds>(time - midnight).count());
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02dZ", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), elapsed / 3600,
                elapsed / 60 % 60, elapsed % 60);
  return text.data();
}

Time from_iso(const std::string& text) {
  const Version n(replace_all(replace_all(replace_all(text, "-", "."), "T", "."), ":", "."));
  if (n.size() != 6) return {};
  return sys_days(year(n[0]) / n[1] / n[2]) + hours(n[3]) + minutes(n[4]) + seconds(n[5]);
}

}  // namespace gpuvigil
