// NVIDIA's driver: for the machine, and for each framework that would use it.
#include "frameworks/tables.hpp"
#include "model/paths.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

constexpr int stub_library = 34;
constexpr int no_device = 100;

std::string meaning_of(int result) {
  switch (result) {
    case stub_library: return say("driver.result.stub");
    case no_device: return say("driver.result.no-device");
    case 802: return say("driver.result.not-ready");
    case 803: return say("driver.result.mismatch");
    case 804: return say("driver.result.compat");
    default: return say("driver.result.unknown");
  }
}

void describe_failure(const Snapshot& snapshot, Finding& finding) {
  const Driver& driver = snapshot.machine.driver;
  const std::string why =
      driver.result != 0 ? say("driver.result", {std::to_string(driver.result), meaning_of(driver.result)})
                         : driver.message;
  finding.depth = Depth::Load;
  finding.summary = say("driver.failed", {why});
  finding.evidence = {say("driver.library", {driver.library})};
  if (!snapshot.machine.hardware.kernel_driver.empty()) {
    finding.evidence.push_back(say("driver.module", {snapshot.machine.hardware.kernel_driver}));
  }
  finding.fixes = {{driver.result == stub_library ? say("fix.driver.stub", {paths::parent(driver.library)})
                                                  : say("fix.driver.restart"),
                    {{"nvidia-smi"}}}};

  // A login node or an image build has, by its nature, no device and at most a stub.
  const bool may_be_headless = driver.result == no_device || driver.result == stub_library;
  if (snapshot.machine.hardware.has_gpu || (snapshot.assume_gpu && !may_be_headless))
    finding.severity = Severity::Error;

  const auto visible = snapshot.variables.values.find("CUDA_VISIBLE_DEVICES");
  if (driver.result != no_device || visible == snapshot.variables.values.end()) return;
  finding.evidence.push_back(say("driver.hidden", {visible->second}));
  finding.fixes = {{say("fix.driver.unhide"),
                    {snapshot.on_windows() ? set_here_command("CUDA_VISIBLE_DEVICES", "")
                                           : Command{"sh", "-c", "unset CUDA_VISIBLE_DEVICES"}}}};
  if (visible->second.empty() || visible->second == "-1") finding.severity = Severity::Note;  // On purpose.
}

/// From CUDA 11 on, a driver runs programs of any later minor version too.
bool is_too_old(const Version& supported, const Version& needed) {
  if (supported.empty() || needed.empty()) return false;
  return needed[0] >= 11 ? supported[0] < needed[0] : supported < needed;
}

void judge_for(const Snapshot& snapshot, const std::string& subject, const std::string& cuda,
               Verdict& verdict) {
  const std::string least = least_driver(Version(cuda), snapshot.platform);
  const Driver& driver = snapshot.machine.driver;
  const bool failed = driver.ending != Ending::Ok && driver.ending != Ending::Skipped;
  Finding finding =
      finding_about(snapshot, subject, failed ? "driver-failed" : "driver-missing", Severity::Note);
  if (!finding.framework) finding.affected = say("driver.name");
  finding.inputs = {{ChangeKind::Driver, "*"},
                    {ChangeKind::Library, "lib:cuda"},
                    {ChangeKind::LoaderCache, "lib:cuda"},
                    {ChangeKind::Variable, library_variable(snapshot.platform)},
                    {ChangeKind::Variable, "CUDA_VISIBLE_DEVICES"}};
  if (failed) {
    describe_failure(snapshot, finding);
  } else if (driver.library.empty()) {
    finding.summary = say("driver.missing");
    const Strings file = {driver_file(snapshot.platform)};
    finding.evidence = {snapshot.machine.hardware.has_gpu ? say("driver.missing.card", file)
                                                          : say("driver.missing.no-card", file)};
    if (!least.empty()) finding.evidence.push_back(say("driver.needed", {finding.affected, cuda, least}));
    finding.fixes = {driver_fix(snapshot, least)};
    finding.latent = !snapshot.machine.hardware.has_gpu;
    if (snapshot.machine.hardware.has_gpu) finding.severity = Severity::Error;
  } else if (is_too_old(Version(driver.cuda_version), Version(cuda))) {
    finding = finding_about(snapshot, subject, "driver-too-old", Severity::Error);
    finding.inputs.push_back({ChangeKind::Driver, "*"});
    finding.inputs.push_back({ChangeKind::Library, "lib:cuda"});
    finding.depth = Depth::Load;
    finding.summary = least.empty() ? say("driver.too-old.unknown", {finding.affected, cuda})
                                    : say("driver.too-old", {finding.affected, least});
    finding.evidence = {say("driver.supports", {driver.cuda_version, finding.affected, cuda}),
                        say("driver.library", {driver.library})};
    finding.fixes = {driver_fix(snapshot, least)};
    soften_without_gpu(snapshot, finding);
  } else {
    if (!driver.message.empty())
      add_not_checked(snapshot, verdict, subject, driver.message, {"driver-failed"});
    return;
  }
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_driver(const Snapshot& snapshot, Verdict& verdict) {
  if (snapshot.environment.is_machine()) judge_for(snapshot, "driver", "", verdict);
  for (const Framework& framework : snapshot.frameworks) {
    const Library* driver = framework.library("cuda");
    if (driver != nullptr && (driver->need == Need::Driver || driver->result().loads())) {
      judge_for(snapshot, framework.package, framework.cuda_version, verdict);
    }
  }
}

}  // namespace gpuvigil
