// Files that a package should have, and files that two packages both claim.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/framework.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

bool is_in_use(const Snapshot& snapshot, const std::string& package) {
  return snapshot.extension(package) != nullptr ||
         std::ranges::any_of(snapshot.frameworks, [&](const Framework& each) {
           return each.package == package || has(each.parts, package);
         });
}

/// The problems that the rules have found with a library that is among those files.
std::vector<Finding*> consequences_of(const LostFiles& lost, Verdict& verdict) {
  std::vector<Finding*> found;
  for (Finding& finding : verdict.findings) {
    const auto is_its_item = [&](const std::string& file) {
      return has(finding.trial.items, component_of(paths::name(file)));
    };
    if (!finding.latent && std::ranges::any_of(lost.files, is_its_item)) found.push_back(&finding);
  }
  return found;
}

void judge_lost(const Snapshot& snapshot, const LostFiles& lost, Verdict& verdict) {
  const Message evidence = msg("files-missing.evidence", {lost.package, listed(lost.files, 3)});
  const std::vector<Finding*> consequences = consequences_of(lost, verdict);
  for (Finding* finding : consequences) {
    finding->evidence.insert(finding->evidence.begin(), evidence);
    finding->trial.inputs.push_back({ChangeKind::Package, lost.package});
  }
  if (!consequences.empty()) return;
  const bool in_use = is_in_use(snapshot, lost.package) || is_framework_module(lost.module);
  Finding finding = finding_about(snapshot, lost.package, Code::FilesMissing,
                                  !in_use               ? Severity::Note
                                  : lost.module.empty() ? Severity::Warning
                                                        : Severity::Error);
  // Whatever shared the files has taken them along.
  finding.trial.inputs.push_back({ChangeKind::Package, before(lost.package, "-") + "*"});
  finding.summary = lost.module.empty() ? msg("files-missing.summary", {finding.affected})
                                        : msg("files-missing.module", {finding.affected});
  finding.evidence = {evidence, msg("files-missing.why")};
  const Package* package = snapshot.package(lost.package) != nullptr ? snapshot.package(lost.package)
                                                                     : snapshot.conda_package(lost.package);
  finding.fixes = {{msg("fix.reinstall", {lost.package}), reinstall(snapshot, *package)}};
  verdict.findings.push_back(std::move(finding));
}

/// The framework that loads one of the files, though they are now those of another CUDA generation.
const Framework* victim_of(const Snapshot& snapshot, const SharedFiles& shared) {
  return first_where(snapshot.frameworks, [&](const Framework& framework) {
    return std::ranges::any_of(framework.libraries, [&](const Library& library) {
      const std::string own =
          nvidia_wheel(library.component, Version(framework.cuda_version)[0], snapshot.platform).name;
      return has(shared.packages, own) && shared.packages.front() != own &&
             contains(paths::folded(library.result().path), "/nvidia/");
    });
  });
}

void judge_shared(const Snapshot& snapshot, const SharedFiles& shared, Verdict& verdict) {
  if (std::ranges::any_of(snapshot.frameworks, [&](const Framework& each) {
        return each.mixed && has(each.owners, shared.packages.front());
      }))
    return;
  const Framework* victim = victim_of(snapshot, shared);
  const std::string& loser = shared.packages[1];
  Finding finding = finding_about(snapshot, victim != nullptr ? victim->package : loser, Code::FilesShared,
                                  victim != nullptr ? Severity::Warning : Severity::Note);
  for (const std::string& package : shared.packages)
    finding.trial.inputs.push_back({ChangeKind::Package, package});
  finding.summary = msg("files-shared.summary", {shared.packages.front(), loser});
  finding.evidence = {msg("files-shared.evidence", {listed(shared.files, 3)})};
  const std::string& kept = victim != nullptr ? loser : shared.packages.front();
  const std::string& dropped = victim != nullptr ? shared.packages.front() : loser;
  Fix fix{msg("fix.files-shared", {dropped, kept}), uninstall(installer_of(snapshot, dropped), {dropped})};
  append(fix.actions, reinstall(snapshot, *snapshot.package(kept)));
  finding.fixes = {fix};
  if (victim != nullptr) {
    finding.evidence.push_back(msg("files-shared.generation", {victim->label(), victim->cuda_version}));
    soften_without_gpu(snapshot, finding);
  }
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_integrity(const Snapshot& snapshot, Verdict& verdict) {
  for (const LostFiles& lost : snapshot.integrity.lost_files) judge_lost(snapshot, lost, verdict);
  for (const SharedFiles& shared : snapshot.integrity.shared_files) judge_shared(snapshot, shared, verdict);
}

}  // namespace gpuvigil
