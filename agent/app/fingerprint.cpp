#include "app/fingerprint.hpp"

#include <tuple>

#include "os/files.hpp"
#include "os/hangs.hpp"

namespace gpuvigil {
namespace {

constexpr std::string_view last_line = "\nwhole\n";

}  // namespace

SavedFingerprint SavedFingerprint::load(const std::string& file) {
  const std::string text = os::real_disk().text(file);
  const size_t answer = text.find('\n') + 1;
  const size_t stamps = text.find('\n', answer) + 1;
  if (stamps == 0 || !std::string_view(text).substr(stamps).ends_with(last_line)) return {};
  return {text.substr(0, answer - 1), text.substr(answer, stamps - answer - 1),
          text.substr(stamps, text.size() - last_line.size() - stamps)};
}

void SavedFingerprint::save(const std::string& file) const {
  std::ignore = os::write_file(file, join({question, answer, stamps}, "\n").append(last_line));
}

bool SavedFingerprint::answers(const std::string& asked) const {
  bool holds = false;
  return question == asked &&
         os::despite_hangs([&] { holds = os::still_true(os::real_disk(), stamps); }).empty() && holds;
}

}  // namespace gpuvigil
