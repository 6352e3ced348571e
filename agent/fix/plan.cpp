#include "fix/plan.hpp"

#include "fix/effect.hpp"
#include "fix/undo.hpp"
#include "model/dependency.hpp"
#include "model/messages.hpp"

namespace gpuvigil {
namespace {

/// Whether the command leaves its packages as the project's lock file has them.
bool agrees_with_lock(const Command& command, const Snapshot& snapshot) {
  const auto verb = std::ranges::find_if(
      command, [](const std::string& word) { return word == "install" || word == "uninstall"; });
  if (verb == command.end() || has(command, "--target")) return true;
  if (*verb == "uninstall" || has(command, "--torch-backend")) return false;
  for (auto word = verb + 1; word != command.end(); ++word) {
    if (word->starts_with('-') || has(Strings{"--python", "--index-url"}, *(word - 1))) continue;
    const Dependency wanted = parse_dependency(*word);
    const Package* installed = snapshot.package(wanted.name);
    std::string locked = value_of(snapshot.tools.locked, wanted.name);
    if (locked.empty() && installed != nullptr) locked = installed->version;
    if (wanted.range != "==" + locked) return false;
  }
  return true;
}

}  // namespace

void complete_fixes(std::vector<Finding>& findings, const Snapshot& snapshot) {
  for (Finding& finding : findings) {
    // A finding that was carried over from a deeper scan has its undo already.
    if (finding.fixes.empty() || !finding.fixes.front().undo) {
      if (auto undo = undo_for(finding, snapshot)) {
        std::erase_if(finding.fixes, [&](const Fix& each) { return each.commands == undo->commands; });
        finding.fixes.insert(finding.fixes.begin(), std::move(*undo));
      }
    }
    for (Fix& fix : finding.fixes) {
      fix.automatic = !fix.commands.empty() && std::ranges::all_of(fix.commands, [&](const Command& each) {
        return effect_of(each, snapshot).has_value();
      });
      const bool survives =
          snapshot.tools.lock_file.empty() || std::ranges::all_of(fix.commands, [&](const Command& each) {
            return agrees_with_lock(each, snapshot);
          });
      if (!survives) add_once(fix.caveats, msg("caveat.lock", {snapshot.tools.lock_file}));
    }
  }
}

std::vector<Step> plan_steps(const std::vector<Finding>& findings) {
  std::vector<Step> steps;
  for (const Finding& finding : findings) {
    if (!finding.is_problem() || finding.fixes.empty()) continue;
    const Fix* automatic = first_where(finding.fixes, [](const Fix& each) { return each.automatic; });
    const Fix& fix = automatic != nullptr ? *automatic : finding.fixes.front();
    Step* twin = first_where(steps, [&](const Step& each) { return each.fix.commands == fix.commands; });
    (twin != nullptr ? *twin : steps.emplace_back(Step{fix})).findings.push_back(finding);
  }
  return steps;
}

}  // namespace gpuvigil
