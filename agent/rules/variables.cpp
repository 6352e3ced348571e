// Entries of a search path that do not say what was meant.
#include "base/paths.hpp"
#include "rules/exposing.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Fix correction(const Snapshot& snapshot, const MistypedEntry& entry) {
  if (snapshot.on_windows())
    return {msg("fix.path.user", {entry.meant}), {EditDllPath{DllPathEdit::Add, {entry.meant}}}};
  if (!entry.file.empty() && !entry.meant.empty() && !contains(entry.meant, entry.entry)) {
    return {msg("fix.correct-file", {entry.file}),
            {CorrectEntry{entry.file, entry.variable, entry.entry, entry.meant}}};
  }
  Strings entries = split(value_of(snapshot.variables.values, entry.variable), ':');
  std::ranges::replace(entries, entry.entry, entry.meant);
  std::erase(entries, "");
  return {msg("fix.correct-terminal"),
          {EditVariable{"", entry.variable, VariableEdit::Set, {join(entries, ":")}}}};
}

}  // namespace

void judge_variables(const Snapshot& snapshot, Verdict& verdict) {
  std::map<std::string, Finding> by_variable;
  for (const MistypedEntry& entry : snapshot.search.mistyped) {
    // The terminal's variables are the machine's concern; an environment answers for its activation.
    if (!snapshot.environment.is_machine() && !paths::is_within(entry.file, snapshot.environment.prefix))
      continue;
    Finding& finding = by_variable[entry.variable];
    if (finding.subject.empty()) {
      finding = {.code = Code::BadPathEntry, .subject = lower(entry.variable), .affected = entry.variable};
      finding.summary = msg("bad-path.summary", {entry.variable, entry.entry});
      finding.trial.inputs = {{ChangeKind::Variable, entry.variable}};
    }
    if (entry.holds_cuda && snapshot.expects_gpu()) finding.severity = Severity::Warning;
    finding.trial.items.push_back(entry.entry);
    finding.evidence.push_back(entry.meant.empty() ? msg("bad-path.nothing", {entry.entry})
                               : entry.holds_cuda  ? msg("bad-path.cuda", {entry.entry, entry.meant})
                                                   : msg("bad-path.meant", {entry.entry, entry.meant}));
    if (!entry.file.empty()) add_once(finding.evidence, msg("bad-path.file", {entry.file}));
    finding.fixes.push_back(correction(snapshot, entry));
  }
  for (const auto& [variable, root] :
       snapshot.environment.is_machine() ? snapshot.search.misrooted : StringMap()) {
    Finding& finding =
        by_variable[variable] = {.code = Code::BadVariable, .subject = lower(variable), .affected = variable};
    if (snapshot.expects_gpu()) finding.severity = Severity::Warning;
    finding.summary = msg("bad-variable.summary", {variable});
    finding.evidence = {msg("bad-variable.evidence", {value_of(snapshot.variables.values, variable)})};
    finding.trial.items = {variable};
    finding.trial.inputs = {{ChangeKind::Variable, variable}};
    finding.fixes = {
        {msg("fix.set-variable", {variable, root}), set_for_environment(snapshot, variable, root)}};
  }
  for (auto& each : by_variable) verdict.findings.push_back(std::move(each.second));
}

}  // namespace gpuvigil
