#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil::os {

/// Gathers what a launched process prints, and keeps its deadline. Both systems' `run` use it.
class RunOutput {
 public:
  explicit RunOutput(const Launch& launch) : launch_(launch), deadline_(monotonic() + launch.patience) {}

  /// Gives how the run ends, if this output ends it.
  std::optional<ExitKind> take(std::string_view more) {
    const size_t known = text_.size();
    text_.append(more);
    const auto just_printed = [&](const std::string& mark) {
      return !mark.empty() && text_.find(mark, known - std::min(known, mark.size() - 1)) != std::string::npos;
    };
    if (just_printed(launch_.end_mark)) return ExitKind::Exited;
    if (just_printed(launch_.progress_mark)) deadline_ = monotonic() + launch_.patience;
    return text_.size() > launch_.output_limit ? std::optional(ExitKind::Flooded) : std::nullopt;
  }

  Duration deadline() const { return deadline_; }
  Exit finish(ExitKind kind) { return {.kind = kind, .output = std::move(text_)}; }

 private:
  const Launch& launch_;
  Duration deadline_;
  std::string text_;
};

}  // namespace gpuvigil::os
