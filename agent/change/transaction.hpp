#pragma once

#include "change/receipt.hpp"
#include "change/recovery.hpp"
#include "examine/environment_view.hpp"
#include "fix/search.hpp"

namespace gpuvigil {

/// The changes of one command, which one undo takes back together.
struct Batch {
  Act act = Act::Install;
  std::string id;  ///< Empty until something has been committed.
  bool needs_new_terminal = false;
  /// The views that have to learn of a change to a new terminal's variables.
  std::vector<EnvironmentView>* followers = nullptr;
};

/// Gives why the state after a change is not the one wanted; empty if it is.
using Objection = std::function<Message(const Snapshot& before, const Snapshot& after, const Assessment&)>;
/// The right to change one environment, and the only way in which that is done. It prints nothing and asks
/// nothing: all that it has to say goes to the context's listener.
class Transaction {
 public:
  /// Takes the environment's lock, and waits for the installers that are at work there.
  static Result<Transaction> begin(const Context& context, const Environment& environment);

  /// Whether beginning has taken back a change that was interrupted.
  bool has_recovered() const { return !lock_->recovery().told.empty(); }
  StageOptions stage_options() const;

  /// Commits the offer and checks the real environment, which is put back if the check objects. Gives that
  /// objection. An error leaves the environment as it was, unless it says otherwise.
  Result<Message> commit(EnvironmentView& view, Offer& offer, Batch& batch, const Objection& objection) const;
  /// Takes back what the receipt has on record, unless that would destroy a later change.
  Result<Done> undo(Receipt& receipt) const;

 private:
  Transaction(const Context& context, Environment environment, std::unique_ptr<ChangeLock> lock)
      : context_(&context), environment_(std::move(environment)), lock_(std::move(lock)) {}
  Result<Done> await_installers() const;
  Result<Done> make_change(const Snapshot& before, Offer& offer, Receipt& receipt) const;
  Message check(const EnvironmentView& before, EnvironmentView& after, const Receipt& receipt,
                const Objection& objection) const;
  Result<Done> roll_back_to(const Receipt& receipt, const Snapshot& now) const;

  const Context* context_;
  Environment environment_;
  std::unique_ptr<ChangeLock> lock_;
};

}  // namespace gpuvigil
