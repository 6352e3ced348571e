#pragma once

#include "cli/commands.hpp"
#include "cli/fix_target.hpp"
#include "fix/receipt.hpp"
#include "fix/recovery.hpp"
#include "fix/search.hpp"

namespace gpuvigil {

/// What `fix`, `try` and `rollback` share: showing a rehearsal, asking, committing and checking.

/// One run of such a command, which holds the right to change environments.
class Operation {
 public:
  static Result<Operation> start(const Context& context, const Arguments& arguments);

  StageOptions stage_options() const;
  /// Prints a line of progress, where it does not disturb JSON.
  void tell(const std::string& line) const;
  const Recovery& recovery() const { return lock_->recovery(); }

  /// Names the programs that are using the environment, and asks, unless --yes was given.
  bool is_allowed(const Environment& environment);
  /// Pins what the rehearsal has moved if the user wants that, or says how to.
  Result<Done> offer_pins(Rehearsal& rehearsal) const;

  /// Gives why the real environment's state after a change is not the one wanted; empty if it is.
  using Objection = std::function<Message(const Snapshot& before, const Snapshot& after, const Assessment&)>;
  /// Commits the offer and checks the real environment, which is put back if the check objects. Gives that
  /// objection. An error leaves the environment as it was, unless it says otherwise.
  Result<Message> carry_out(FixTarget& target, Offer& offer, const Objection& objection);

  /// The targets that have to learn of a change to a new terminal's variables.
  std::vector<FixTarget>* followers = nullptr;
  bool has_changed() const { return !batch_.empty(); }
  bool needs_new_terminal() const { return needs_new_terminal_; }

 private:
  Operation(const Context& context, const Arguments& arguments, std::unique_ptr<ChangeLock> lock)
      : context_(&context), arguments_(&arguments), lock_(std::move(lock)) {}
  Result<Done> make_change(const FixTarget& target, Offer& offer, Receipt& receipt) const;

  const Context* context_;
  const Arguments* arguments_;
  std::unique_ptr<ChangeLock> lock_;
  std::string batch_;
  bool has_agreed_ = false;
  bool needs_new_terminal_ = false;
};

/// The one environment that is named, or else active.
Result<Environment> one_environment(const Arguments& arguments);
/// Waits for the installers that are at work in the environment, for a time.
Result<Done> await_installers(const Environment& environment);

}  // namespace gpuvigil
