// Whether a framework's files are whole: not mixed with another release's, and with all that they link.
#include "base/paths.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding package_clash(const Snapshot& snapshot, const Framework& framework) {
  Finding finding = finding_about(snapshot, framework.package, Code::PackageClash, Severity::Error);
  const FrameworkProfile& profile = profile_of(framework.module);
  Strings labels;
  for (const std::string& owner : framework.owners) {
    const std::string& version = snapshot.package(owner)->version;
    const std::string name = owner == profile.implied_package ? framework.module : owner;
    labels.push_back(join({owner, version}, " "));
    finding.trial.inputs.push_back({ChangeKind::Package, owner});
    Fix fix{msg("fix.keep-one", {name, version}), uninstall_framework(snapshot, framework)};
    append(fix.actions, install(snapshot, installer_of(snapshot, owner), {{name, "==" + version}}));
    // The one that was installed last is what the user last asked for, unless it cannot use the GPU.
    const bool preferred =
        owner == profile.gpu_package ||
        (matches_any(profile.cpu_packages, framework.owners[0]) && !matches_any(profile.cpu_packages, owner));
    finding.fixes.insert(preferred ? finding.fixes.begin() : finding.fixes.end(), std::move(fix));
  }
  finding.summary = msg("clash.summary", {listed(labels)});
  finding.evidence = {
      msg("clash.evidence", {framework.folder}),
      profile.mixing_breaks_import ? msg("clash.symptom") : msg("library.effect.cpu", {framework.title})};
  if (profile.mixing_breaks_import) {
    finding.trial.refuted_by = Proof::PassesArray;
  } else {
    soften_without_gpu(snapshot, finding);
  }
  return finding;
}

Finding dependency_missing(const Snapshot& snapshot, const Framework& framework, const LinkFault& fault) {
  Finding finding = finding_about(snapshot, framework.package, Code::DependencyMissing, Severity::Error);
  const Messages words = {finding.affected, paths::name(fault.name.empty() ? fault.needed_by : fault.name)};
  finding.summary = fault.name.empty()                     ? msg("dependency.symbol", words)
                    : framework.fault_need != Need::Import ? msg("dependency.gpu", words)
                    : fault.kind == FaultKind::Missing     ? msg("dependency.missing", words)
                                                           : msg("dependency.unusable", words);
  explain_fault(snapshot, fault, finding);
  if (finding.fixes.empty() || snapshot.on_windows())
    finding.trial.inputs.clear();  // Any change could be the cause.
  if (const Package* package = snapshot.package(framework.package);
      finding.fixes.empty() && package != nullptr) {
    add_unmet_requirements(snapshot, finding);
    finding.fixes.push_back({msg("fix.reinstall", {package->name}), reinstall(snapshot, *package)});
  }
  if (framework.fault_need != Need::Import) {
    finding.trial.refuted_by = Proof::Computes;
    soften_without_gpu(snapshot, finding);
  }
  if (fault.name.empty()) return finding;
  finding.fixes.push_back({msg("fix.why"), by_hand({{snapshot.tools.self, "why", fault.name, "--env",
                                                     snapshot.environment.path}})});
  return finding;
}

/// pip replaces the first letter of what it sets aside, and more if that name is taken.
std::string owner_of_leftover(const Snapshot& snapshot, const std::string& path) {
  for (const Framework& framework : snapshot.frameworks) {
    if (paths::is_within(path, framework.folder)) return framework.package;
  }
  const std::string name = lower(replace_all(before(paths::name(path), "-"), "_", "-"));
  const size_t kept = std::min(name.find_first_not_of("~.=%0123456789"), name.size() - 1);
  const Package* package = first_where(snapshot.packages, [&](const Package& each) {
    return each.name.size() == name.size() && each.name.ends_with(name.substr(kept));
  });
  return package != nullptr ? package->name : "pip";
}

void judge_leftovers(const Snapshot& snapshot, Verdict& verdict) {
  std::map<std::string, Strings> by_owner;
  for (const std::string& path : snapshot.integrity.leftovers)
    by_owner[owner_of_leftover(snapshot, path)].push_back(path);
  for (const auto& [owner, folders] : by_owner) {
    Finding finding = finding_about(snapshot, owner, Code::PipLeftovers, Severity::Note);
    Fix fix{msg("fix.leftovers")};
    Strings names;
    for (const std::string& folder : folders) {
      names.push_back(paths::name(folder));
      finding.evidence.push_back(msg("leftovers.folder", {folder}));
      if (has(snapshot.integrity.plugin_leftovers, folder)) {
        finding.severity = Severity::Warning;
        finding.trial.items.emplace_back("plugins");
        add_once(finding.evidence, msg("leftovers.plugins"));
      }
      fix.actions.emplace_back(RemoveFolder{folder});
    }
    finding.summary = msg("leftovers.summary", {listed(names, 4)});
    finding.evidence.push_back(msg("leftovers.why"));
    finding.fixes = {fix};
    verdict.findings.push_back(std::move(finding));
  }
}

}  // namespace

void judge_packages(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    if (framework.mixed) verdict.findings.push_back(package_clash(snapshot, framework));
    if (!framework.import_fault || !snapshot.has_interpreter()) continue;
    if (snapshot.variables.doubt.empty()) {
      verdict.findings.push_back(dependency_missing(snapshot, framework, *framework.import_fault));
    } else {
      add_not_checked(snapshot, verdict, framework.package, snapshot.variables.doubt,
                      {Code::DependencyMissing});
    }
  }
  judge_leftovers(snapshot, verdict);
}

}  // namespace gpuvigil
