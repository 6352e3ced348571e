// Declared requirements. Most conflicts do no harm, so one is only a note until something is seen to fail.
#include "base/version.hpp"
#include "messages/range_words.hpp"
#include "model/release.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

/// A framework may leave unused a plugin of another version than its core, whatever their metadata allows.
void judge_plugin(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const FrameworkProfile& profile = profile_of(framework.module);
  const Package* library = snapshot.package(profile.core_package);
  Finding finding = finding_about(snapshot, framework.package, Code::VersionMismatch, Severity::Error);
  std::vector<Requirement> wanted;
  const bool has_other_part = std::ranges::any_of(framework.parts, [&](const std::string& name) {
    return name != profile.core_package && snapshot.package(name) != nullptr &&
           !snapshot.package(name)->is_conda();
  });
  for (const std::string& name : framework.parts) {
    const Package* part = snapshot.package(name);
    if (library == nullptr) continue;
    if (name != profile.core_package) wanted.push_back({name, "==" + library->version});
    if (part == nullptr && has_other_part)
      finding.summary = msg("version-mismatch.absent", {finding.affected, name});
    if (part == nullptr || Version(part->version) == Version(library->version) ||
        Version(library->version) < Version(profile.parts_match_from))
      continue;
    finding.summary = msg("version-mismatch.summary", {name, part->version, library->version});
  }
  if (finding.summary.empty()) return;
  finding.evidence = {msg("library.effect.cpu", {framework.title})};
  if (std::ranges::all_of(wanted,
                          [&](const Requirement& each) { return snapshot.package(each.name) != nullptr; }))
    finding.evidence = {msg("version-mismatch.effect")};
  finding.fixes = {{msg("fix.same-version", {library->version}),
                    install(snapshot, installer_of(snapshot, profile.core_package), wanted)}};
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void add_unmet_requirements(const Snapshot& snapshot, Finding& finding) {
  std::vector<UnmetRequirement> unmet = snapshot.requirements.unmet;
  std::erase_if(unmet, [&](const UnmetRequirement& each) { return each.root != finding.subject; });
  if (unmet.empty()) return;
  for (size_t i = 0; i < std::min<size_t>(unmet.size(), 5); ++i)
    finding.evidence.push_back(msg("sentence", {describe(unmet[i])}));
  finding.fixes.push_back(meet(snapshot, finding.subject, unmet));
}

void judge_plugins(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) judge_plugin(snapshot, framework, verdict);
}

void judge_requirements(const Snapshot& snapshot, Verdict& verdict) {
  std::map<std::string, std::vector<UnmetRequirement>> by_package;
  for (const UnmetRequirement& each : snapshot.requirements.unmet) {
    const bool explained = std::ranges::any_of(verdict.findings, [&](const Finding& finding) {
      return finding.subject == each.root && finding.severity == Severity::Error;
    });
    if (!explained) by_package[each.package].push_back(each);
  }
  for (const Bound& each : snapshot.requirements.optional_bounds) {
    const Package* installed = snapshot.package(each.dependency);
    const auto is_imported = [&](const Target& target) {
      return target.kind == TargetKind::Project && has(snapshot.owners_of(target.module), each.package);
    };
    // One of several extras may well accept it.
    const auto accepts = [&](const Bound& other) {
      return other.package == each.package && other.dependency == each.dependency &&
             satisfies(installed->version, other.range);
    };
    if (installed != nullptr && !satisfies(installed->version, each.range) &&
        std::ranges::none_of(snapshot.requirements.optional_bounds, accepts) &&
        std::ranges::any_of(snapshot.sweep.targets, is_imported) && !by_package.contains(each.package))
      by_package[each.package].push_back({each.package, each.dependency, each.range, installed->version});
  }
  for (const auto& [package, unmet] : by_package) {
    Finding finding = finding_about(snapshot, package, Code::RequirementUnmet, Severity::Note);
    finding.summary = describe(unmet.front());
    for (const UnmetRequirement& each : unmet) finding.evidence.push_back(msg("sentence", {describe(each)}));
    finding.evidence.push_back(msg("requirement.harmless"));
    finding.fixes = {meet(snapshot, package, unmet)};
    verdict.findings.push_back(std::move(finding));
  }
}

Message describe(const UnmetRequirement& unmet) {
  const Messages words = {unmet.package, in_words(unmet.dependency, unmet.range), unmet.installed};
  return !unmet.declared           ? msg("requirement.undeclared", words)
         : unmet.of_an_extra       ? msg("requirement.of-an-extra", words)
         : unmet.installed.empty() ? msg("requirement.absent", words)
                                   : msg("requirement.other", words);
}

Fix meet(const Snapshot& snapshot, const std::string& package, const std::vector<UnmetRequirement>& unmet) {
  std::vector<Requirement> wanted;
  Messages names;
  for (const UnmetRequirement& each : unmet) {
    wanted.push_back({each.dependency, each.range});
    names.push_back(in_words(each.dependency, each.range));
  }
  return {msg("fix.install", {listed(names, 3)}),
          install(snapshot, wheel_installer_of(snapshot, package), wanted)};
}

}  // namespace gpuvigil
