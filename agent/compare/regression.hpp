#pragma once

#include "compare/past.hpp"
#include "model/verdict.hpp"

namespace gpuvigil {

/// Tells which findings of one scan are regressions.
class Regressions {
 public:
  Regressions(const Past& past, const Snapshot& snapshot, const Verdict& verdict, Time now);

  /// Nothing if the finding is none.
  std::optional<Cause> cause_of(const Finding& finding) const;

 private:
  /// What the past has to say of one finding.
  struct Precedent {
    const Baseline* baseline = nullptr;   ///< The last scan in which what fails now did not.
    const Baseline* last_look = nullptr;  ///< The last in which it was looked at.
    const Finding* ongoing = nullptr;     ///< The regression that it carries on.
    Strings old_items;                    ///< Those that came with that one, and are left.
    Strings new_items;                    ///< What has gone wrong only now.
  };

  Precedent precedent_of_check(const Finding& finding) const;
  Precedent precedent_of_targets(const Finding& finding) const;
  bool failed_unblamed(const Finding& finding) const;
  bool is_loss(const Finding& finding, const Cause& cause, const Snapshot& before) const;
  const Finding* predecessor_of(const Finding& finding, const Cause& cause) const;
  std::optional<GoodState> good_state(const Finding& finding, const Baseline& baseline) const;

  const Past& past_;
  const Snapshot& snapshot_;
  const Verdict& verdict_;
  Time now_;
  std::vector<Finding> earlier_;
};

}  // namespace gpuvigil
