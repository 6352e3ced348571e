#include "fix/pins.hpp"

#include "installers/adapter.hpp"
#include "model/dependency.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

constexpr const char* pin_heading = "# Pinned by gpuvigil:";

}  // namespace

std::string with_pins(const std::string& text, const Strings& dropped, const Strings& added) {
  Strings lines;
  for (const std::string& line : split(text, '\n')) {
    if (!lines.empty() && trim(lines.back()) == pin_heading && has(dropped, parse_dependency(line).name)) {
      lines.pop_back();
    } else {
      lines.push_back(line);
    }
  }
  std::string edited = join(lines, "\n");
  for (const std::string& line : added)
    edited += join({edited.empty() || edited.ends_with('\n') ? "" : "\n", pin_heading, "\n", line, "\n"}, "");
  return edited;
}

Messages pins_in_the_way(const Snapshot& snapshot, const Strings& words) {
  Messages told;
  for (const InstallerAdapter* adapter : adapters()) {
    const auto pinning = adapter->pinning(snapshot);
    if (!pinning) continue;
    const std::string text = os::real_disk().text(pinning->file);
    for (const std::string& word : words) {
      const std::string name = parse_dependency(word).name;
      if (!name.empty() && with_pins(text, {name}, {}) != text)
        add_once(told, msg("try.pinned", {name, pinning->file}));
    }
  }
  return told;
}

}  // namespace gpuvigil
