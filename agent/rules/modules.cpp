// Which copy of a Python module wins, and links that lead nowhere.

#include "base/paths.hpp"
#include "frameworks/profile.hpp"
#include "installers/adapter.hpp"
#include "installers/spelling.hpp"
#include "model/dependency.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {

namespace {

Message describe(const Shadow& shadow) {
  const Messages words = {shadow.module, shadow.file, shadow.hidden};
  switch (shadow.source) {
    case ShadowSource::Project:
      return installed_part(shadow.hidden).empty() ? msg("shadow.standard", words)
                                                   : msg("shadow.project", words);
    case ShadowSource::PythonPath: return msg("shadow.pythonpath", words);
    default: return msg("shadow.user-site", words);
  }
}

Fix unshadow_fix(const Snapshot& snapshot, const Shadow& shadow) {
  if (shadow.source == ShadowSource::PythonPath)
    return {msg("fix.shadow.pythonpath", {shadow.folder}),
            {EditVariable{"", "PYTHONPATH", VariableEdit::Drop, {shadow.folder}}}};
  if (shadow.source == ShadowSource::UserSite)
    return {msg("fix.shadow.user-site"),
            snapshot.tools.variables_file.empty()
                ? Actions{EditVariable{"", "PYTHONNOUSERSITE", VariableEdit::Set, {"1"}}}
                : set_for_environment(snapshot, "PYTHONNOUSERSITE", "1")};
  const std::string path = shadow.file.ends_with("__init__.py") ? paths::parent(shadow.file) : shadow.file;
  const std::string renamed = paths::join(paths::parent(path), "my_" + paths::name(path));
  return {msg("fix.shadow.project", {path}),
          by_hand({{snapshot.on_windows() ? "move" : "mv", path, renamed}})};
}

bool concerns(const Finding& finding, const Shadow& shadow, const Strings& packages) {
  if (finding.trial.failure && finding.trial.failure->lack == Lack::Shadowed)
    return finding.trial.failure->module == shadow.module;
  if (shadow.source == ShadowSource::Project || finding.severity == Severity::Note) return false;
  const auto names_it = [&](const Input& input) {
    return input.kind == ChangeKind::Package && has(packages, input.name);
  };
  if (!finding.trial.failure) return std::ranges::any_of(finding.trial.inputs, names_it);
  const std::string place = shadow.file.ends_with("__init__.py") ? paths::parent(shadow.file) : shadow.file;
  return top_module(finding.trial.failure->module) == shadow.module ||
         contains(lower(finding.trial.failure->message), shadow.module) ||
         std::ranges::any_of(finding.trial.failure->frames,
                             [&](const Frame& frame) { return paths::is_within(frame.file, place); });
}

bool installs_one_of(const Fix& fix, const Strings& packages) {
  return std::ranges::any_of(fix.actions, [&](const Action& action) {
    const auto* install = std::get_if<InstallPackages>(&action);
    return install != nullptr && std::ranges::any_of(install->wanted, [&](const Requirement& each) {
             return has(packages, each.name);
           });
  });
}

}  // namespace

Fix relink_fix(const Snapshot& snapshot, const EditableInstall& link) {
  Fix fix{.actions =
              install(snapshot, wheel_installer_of(snapshot, link.package), {{"."}}, Install::Editable)};
  spell_out(fix, snapshot);
  return {msg("fix.editable", {link.package}), by_hand(fix.commands)};
}

void judge_modules(const Snapshot& snapshot, Verdict& verdict) {
  for (const Shadow& shadow : snapshot.outside.shadows.value_or(std::vector<Shadow>())) {
    // Any other copy may do just as well, and that is for the imports to show.
    const bool is_fatal = shadow.source == ShadowSource::Project && is_framework_module(shadow.module) &&
                          !shadow.file.ends_with("__init__.py");
    const Strings owners = snapshot.owners_of(shadow.module);
    Finding finding =
        finding_about(snapshot, is_fatal && !owners.empty() ? owners.front() : normalise_name(shadow.module),
                      Code::ModuleShadowed, is_fatal ? Severity::Error : Severity::Note);
    finding.trial.inputs = {{ChangeKind::Module, shadow.module}};
    finding.summary = describe(shadow);
    finding.evidence = {msg("shadow.reinstall", {shadow.module})};
    finding.fixes = {unshadow_fix(snapshot, shadow)};
    verdict.findings.push_back(std::move(finding));
  }
  for (const EditableInstall& link : snapshot.outside.editables) {
    if (link.exists) continue;
    Finding finding = finding_about(snapshot, link.package, Code::EditableMissing, Severity::Note);
    finding.trial.inputs = {{ChangeKind::Module, link.package}};
    finding.summary = msg("editable.summary", {link.package, link.folder});
    finding.evidence = {msg("editable.why")};
    finding.fixes = {relink_fix(snapshot, link)};
    verdict.findings.push_back(std::move(finding));
  }
}

void account_for_shadows(const Snapshot& snapshot, Verdict& verdict) {
  for (const Shadow& shadow : snapshot.outside.shadows.value_or(std::vector<Shadow>())) {
    const Strings packages = snapshot.owners_of(shadow.module);
    for (Finding& finding : verdict.findings) {
      if (!concerns(finding, shadow, packages)) continue;
      finding.evidence.insert(finding.evidence.begin(), {msg("sentence", {describe(shadow)}),
                                                         msg("shadow.reinstall", {shadow.module})});
      if (!finding.trial.inputs.empty())
        append(finding.trial.inputs,
               {{ChangeKind::Module, shadow.module}, {ChangeKind::Variable, "PYTHON*"}});
      std::erase_if(finding.fixes, [&](const Fix& fix) { return installs_one_of(fix, packages); });
      finding.fixes.insert(finding.fixes.begin(), unshadow_fix(snapshot, shadow));
    }
  }
}

}  // namespace gpuvigil
