#pragma once

#include "model/finding.hpp"

namespace gpuvigil {

/// One command of an action: as a program with its arguments, and as it is typed.
struct Spelling {
  Command command;
  ShellText text;
};

std::vector<Spelling> spell(const Action& action, const Snapshot& snapshot);

/// Fills in the fix's commands and its text from its actions.
void spell_out(Fix& fix, const Snapshot& snapshot);

/// What the action adds to the end of its script.
std::string appended_text(const EditVariable& action);

}  // namespace gpuvigil
