// Faults of linking that are not about a missing library of NVIDIA's, for frameworks and extensions alike.
#include "base/paths.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

void explain_executable_stack(const Snapshot& snapshot, Finding& finding) {
  finding.trial.inputs.push_back({ChangeKind::System, "glibc"});
  finding.fixes.push_back(
      {msg("fix.upgrade", {finding.subject}),
       install(snapshot, installer_of(snapshot, finding.subject), {{finding.subject}}, Install::Upgrade)});
  if (snapshot.tools.variables_file.empty()) return;
  finding.fixes.push_back({msg("fix.executable-stack"),
                           set_for_environment(snapshot, "GLIBC_TUNABLES", "glibc.rtld.execstack=2")});
}

void explain_cpp_library(const Snapshot& snapshot, const LinkFault& fault, Finding& finding) {
  finding.trial.inputs.push_back({ChangeKind::Package, "libstdcxx*"});
  if (snapshot.environment.kind != EnvironmentKind::Conda ||
      !paths::is_within(fault.path, snapshot.environment.prefix))
    return;
  finding.fixes.push_back({msg("fix.upgrade", {"libstdc++"}), install(snapshot, conda_installer(snapshot),
                                                                      {{"libstdcxx-ng"}}, Install::Upgrade)});
}

}  // namespace

Message describe(const LinkFault& fault) {
  switch (fault.kind) {
    case FaultKind::Missing:
      return fault.needed_by.empty() ? msg("fault.not-found", {fault.name})
                                     : msg("fault.missing", {fault.needed_by, fault.name});
    case FaultKind::Invalid: return msg("fault.invalid", {fault.path, fault.detail});
    case FaultKind::Function:
      return fault.path.empty() ? msg("fault.symbol", {fault.needed_by, fault.detail})
                                : msg("fault.function", {fault.needed_by, fault.detail, fault.path});
    case FaultKind::ExecutableStack: return msg("fault.executable-stack", {fault.path, fault.detail});
    default: return msg("fault.version", {fault.needed_by, fault.detail, fault.path});
  }
}

void explain_fault(const Snapshot& snapshot, const LinkFault& fault, Finding& finding) {
  finding.evidence.push_back(describe(fault));
  if (fault.kind == FaultKind::ExecutableStack) explain_executable_stack(snapshot, finding);
  if (fault.name.starts_with("libstdc++")) explain_cpp_library(snapshot, fault, finding);
  if (!fault.hidden.empty()) {
    finding.trial.inputs.push_back({ChangeKind::Variable, "LD_LIBRARY_PATH"});
    finding.evidence.push_back(msg("fault.hidden", {fault.path, fault.hidden}));
    append(finding.fixes, take_off_path(snapshot, paths::parent(fault.path)));
  }
  if (!is_visual_cpp_runtime(fault.name)) return;
  finding.evidence.push_back(msg("dependency.visual-cpp"));
  if (!fault.path.empty() && !paths::is_within(fault.path, value_of(snapshot.variables.values, "SYSTEMROOT")))
    finding.fixes.push_back(set_aside_fix(snapshot, {fault.path}));
  append(finding.fixes, visual_cpp_fixes(snapshot));
}

}  // namespace gpuvigil
