// Binaries against the installed NumPy. No list of package versions is involved.
#include "base/version.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Actions install_numpy(const Snapshot& snapshot, const std::string& range) {
  return install(snapshot, installer_of(snapshot, "numpy"), {{"numpy", range}});
}

std::string numpy1_range(const NumpyUse& use) {
  const bool has_ceiling =
      contains(use.declared, "<") || contains(use.declared, "~=") || contains(use.declared, "==");
  if (!has_ceiling) return "<2";
  return has(split(use.declared, ','), "<2") ? use.declared : use.declared + ",<2";
}

Finding built_for_numpy1(const Snapshot& snapshot, const NumpyUse& use) {
  // A package that also has binaries for NumPy 2 may never load the old ones.
  const bool mixed = !use.floor.empty();
  Finding finding =
      finding_about(snapshot, use.package, Code::NumpyAbi, mixed ? Severity::Warning : Severity::Error);
  finding.trial.items = {"numpy1"};
  finding.summary = mixed ? msg("numpy-abi.partly", {finding.affected, snapshot.numpy.version})
                          : msg("numpy-abi.summary", {finding.affected, snapshot.numpy.version});
  finding.evidence = {msg("numpy-abi.files", {listed(use.numpy1_files, 3)}), msg("numpy-abi.symptom")};

  const NumpyUse* needs_two = first_where(snapshot.numpy.uses, [](const NumpyUse& each) {
    return each.numpy1_files.empty() && Version(each.floor)[0] >= 2;
  });
  if (needs_two != nullptr) finding.evidence.push_back(msg("numpy-abi.conflict", {needs_two->package}));
  const bool numpy1_exists = Version(snapshot.python.version) < Version("3.13");
  if (numpy1_exists) finding.fixes.push_back({msg("fix.numpy1"), install_numpy(snapshot, numpy1_range(use))});
  // A newer framework would want another CUDA, which is no small fix.
  if (!finding.framework || !numpy1_exists) {
    const Fix upgrade{
        msg("fix.upgrade-for-numpy2", {use.package}),
        install(snapshot, installer_of(snapshot, use.package), {{use.package}}, Install::Upgrade)};
    finding.fixes.insert(needs_two != nullptr ? finding.fixes.begin() : finding.fixes.end(), upgrade);
  }
  return finding;
}

Finding numpy_too_old(const Snapshot& snapshot, const NumpyUse& use) {
  Finding finding = finding_about(snapshot, use.package, Code::NumpyAbi, Severity::Error);
  finding.trial.items = {"floor"};
  finding.summary = msg("numpy-abi.too-old", {finding.affected, use.floor, snapshot.numpy.version});
  finding.evidence = {msg("numpy-abi.floor", {use.floor_file, use.floor})};
  const bool stay_on_one = Version(use.floor)[0] == 1 && Version(snapshot.numpy.version)[0] == 1;
  finding.fixes = {{msg("fix.newer-numpy", {use.floor}),
                    install_numpy(snapshot, ">=" + use.floor + (stay_on_one ? ",<2" : ""))}};
  return finding;
}

Finding old_pybind11(const Snapshot& snapshot, const NumpyUse& use) {
  Finding finding = finding_about(snapshot, use.package, Code::NumpyAbi, Severity::Note);
  finding.trial.items = {"pybind11"};
  finding.trial.refuted_by = Proof::None;  // Only some arrays are misread.
  finding.summary = msg("numpy-abi.pybind11", {finding.affected, snapshot.numpy.version});
  finding.evidence = {msg("numpy-abi.pybind11-files", {listed(use.pybind11_files, 3)})};
  finding.fixes = {
      {msg("fix.upgrade-for-numpy2", {use.package}),
       install(snapshot, installer_of(snapshot, use.package), {{use.package}}, Install::Upgrade)}};
  return finding;
}

/// A package that does not ask for NumPy may use it only for an optional part.
void judge_absence(const Snapshot& snapshot, Verdict& verdict) {
  for (const NumpyUse& use : snapshot.numpy.uses) {
    Finding finding = finding_about(snapshot, use.package, Code::NumpyMissing, Severity::Error);
    const Framework* framework = snapshot.framework_of(use.package);
    if (!use.required && (framework == nullptr || !profile_of(framework->module).needs_numpy)) continue;
    finding.summary = msg("numpy-missing.summary", {finding.affected});
    finding.evidence = {msg("numpy-missing.evidence", {listed(snapshot.python.site_folders, 3)})};
    const std::string range = use.numpy1_files.empty() ? ">=" + use.floor : numpy1_range(use);
    finding.fixes = {{msg("fix.install", {"NumPy"}),
                      install(snapshot, wheel_installer_of(snapshot, use.package), {{"numpy", range}})}};
    verdict.findings.push_back(std::move(finding));
  }
}

}  // namespace

void judge_numpy(const Snapshot& snapshot, Verdict& verdict) {
  if (snapshot.numpy.version.empty()) judge_absence(snapshot, verdict);
  const Version numpy(snapshot.numpy.version);
  if (numpy.empty()) return;
  for (const NumpyUse& use : snapshot.numpy.uses) {
    if (numpy[0] >= 2 && !use.numpy1_files.empty()) {
      verdict.findings.push_back(built_for_numpy1(snapshot, use));
    } else if (use.numpy1_files.empty() && numpy < Version(use.floor)) {
      verdict.findings.push_back(numpy_too_old(snapshot, use));
    } else if (numpy[0] >= 2 && !use.pybind11_files.empty()) {
      verdict.findings.push_back(old_pybind11(snapshot, use));
    }
  }
}

}  // namespace gpuvigil
