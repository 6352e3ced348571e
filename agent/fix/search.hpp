#pragma once

#include <deque>

#include "fix/candidates.hpp"
#include "fix/rehearsal.hpp"

namespace gpuvigil {

/// A fix that may be offered.
struct Offer {
  Fix fix;
  std::optional<Rehearsal> rehearsal;  ///< Of all that stays within the environment, if anything does.
  Actions outside;                     ///< What no stage can hold, such as an edit of a start-up file.

  /// Whether it was seen to mend the fault.
  bool is_rehearsed() const { return outside.empty(); }
};

struct FailedFix {
  Fix fix;
  Message reason;
};

/// Rehearses the candidates for one fault in turn.
class FixSearch {
 public:
  /// Is told of each candidate before it is rehearsed, and of each that has failed.
  struct Watcher {
    std::function<void(const Fix&)> trying;
    std::function<void(const FailedFix&)> failed;
  };

  FixSearch(const Reference& reference, Finding fault, StageOptions options, Watcher watcher);

  /// The next that mends the fault and breaks nothing; nothing once the candidates or the patience have run
  /// out.
  std::optional<Offer> next();
  /// Notes that an offer has failed in the real environment.
  void reject(const Fix& fix, const Message& reason);
  const std::vector<FailedFix>& failures() const { return failures_; }
  /// Whether candidates were left out because a download has failed.
  bool is_offline() const { return is_offline_; }

 private:
  Result<Offer> attempt(const Candidate& candidate);
  void follow_up(const Candidate& candidate, const Rehearsal& rehearsal);

  const Reference& reference_;
  Finding fault_;
  StageOptions options_;
  Watcher watcher_;
  std::deque<Candidate> queue_;
  std::vector<FailedFix> failures_;
  bool is_offline_ = false;
  size_t installed_ = 0;  ///< How many candidates came as far as a scan.
};

}  // namespace gpuvigil
