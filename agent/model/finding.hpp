#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/action.hpp"
#include "model/change.hpp"
#include "model/codes.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

enum class Severity { Note, Warning, Error };

enum class Status { Ok, Unknown, Warning, Broken };

struct Fix {
  Message summary;
  Actions actions;         ///< Not stored: only what a fresh scan proposes is ever run.
  bool undo = false;       ///< It returns to the state before the blamed change.
  bool proven = false;     ///< That state was seen to work.
  bool automatic = false;  ///< `fix --apply` can run it.
  Messages caveats;
  // Derived from the actions.
  std::vector<Command> commands;
  ShellText text;

  const std::string& line() const { return text.in(user_shell()); }
};

/// What the `run` probe made of a finding that a rule predicted.
enum class Observed { No, Confirmed, Refuted };

/// One question that a scan answers: whether this subject has this kind of finding.
struct Check {
  Code code{};
  std::string subject;

  auto operator<=>(const Check&) const = default;
};

/// Something that is wrong with, or worth knowing about, one package of one environment.
struct Finding {
  Code code{};
  Severity severity = Severity::Note;
  std::string subject;
  Message affected;  ///< The subject as people call it: "TensorFlow 2.10.0".
  bool framework = false;
  Message summary;
  Messages evidence;
  std::vector<Fix> fixes;
  Depth depth = Depth::Read;  ///< The least depth that can find it, and so resolve it.
  bool inconclusive = false;  ///< It says that something could not be checked.

  Observed observed = Observed::No;
  Proof refuted_by = Proof::None;  ///< Serves the rules of this scan, and is not stored.

  // For the history.
  std::optional<ProbeStep> step;  ///< The step of the `run` probe that failed, if that is the finding.
  std::string symptom;            ///< A digest of how that step failed.
  Strings items;                  ///< What exactly is wrong. A new item is a new regression.
  std::vector<Input> inputs;      ///< Empty if the rule cannot tell which changes matter.
  bool latent = false;            ///< Not worth showing unless it is a regression.
  bool is_loss = false;           ///< Though a note, it is a regression if it worked before.

  Strings targets;                 ///< The statements of those that it keeps from working.
  std::optional<Failure> failure;  ///< The error behind it, whose traceback narrows the blame. Not stored.

  // From the history.
  bool regression = false;
  std::optional<Cause> cause;
  std::int64_t incident = 0;
  bool stale = false;  ///< Something that it depends on has changed, and its check has not been made since.
  Strings new_items;   ///< Those that came with the regression, which is over when they are gone.

  // For muting.
  std::string signature;  ///< Differs once the finding, or a package that it depends on, has changed.
  bool muted = false;

  Check check() const { return {code, subject}; }
  bool same_as(const Finding& other) const { return code == other.code && subject == other.subject; }
  bool is_problem() const { return !muted && (severity != Severity::Note || regression); }
  bool needs_attention() const { return is_problem() || (inconclusive && !muted); }
};

/// The finding for that check, or null.
template <class Findings>
auto* finding_for(Findings& findings, const Check& check) {
  return first_where(findings, [&](const Finding& each) { return each.check() == check; });
}

Status status_of(const std::vector<Finding>& findings);
/// Worst first, and frameworks before other packages.
void sort_findings(std::vector<Finding>& findings);

}  // namespace gpuvigil
