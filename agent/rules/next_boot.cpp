// Whether NVIDIA's driver will work after the next start. These are warnings, since the GPU still works.
#include "rules/next_boot.hpp"

#include <functional>
#include <utility>

#include "rules/boot_fixes.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {

namespace {

constexpr const char* boot_subject = "next-boot";

bool brought_kernel(const SystemUpdate& update, const BootKernel& kernel) {
  if (update.version.empty() || contains(update.package, "headers")) return false;
  if (update.package.starts_with("linux-image-")) return update.package.ends_with(kernel.release);
  return has(Strings{"kernel", "kernel-core", kernel.package}, update.package) &&
         numbers_in(update.version) == numbers_in(kernel.release);
}

bool brought_driver(const SystemUpdate& update, const NextBoot& boot) {
  return matches_any({"*nvidia*", "libcuda*"}, update.package) && contains(update.version, boot.libraries);
}

/// The last update that `fits`, with its like of the same minute.
Message update_behind(const NextBoot& boot, const std::function<bool(const SystemUpdate&)>& fits) {
  std::string at;
  Messages packages;
  for (const SystemUpdate& each : boot.updates) {
    if (!fits(each)) continue;
    if (std::exchange(at, each.at) != each.at) packages.clear();
    packages.push_back(each.version.empty() ? msg("boot.removal", {each.package})
                                            : Message(each.package + " " + each.version));
  }
  return packages.empty() ? msg("boot.no-update") : msg("boot.update", {at, listed(packages, 4)});
}

Message why_no_module(const NextBoot& boot) {
  const BootKernel& kernel = boot.kernels.front();
  if (boot.source == ModuleSource::Package) return msg("boot.why.package");
  if (boot.source == ModuleSource::Installer) return msg("boot.why.installer");
  if (boot.source == ModuleSource::Unknown) return msg("boot.why.unknown");
  if (boot.has_other_source) return msg("boot.why.source");
  if (!kernel.has_headers) return msg("boot.why.headers");
  return kernel.failed_build.empty() ? msg("boot.why.not-built")
                                     : msg("boot.why.build", {kernel.failed_build});
}

class BootJudge {
 public:
  explicit BootJudge(const Snapshot& snapshot) : snapshot_(snapshot), boot_(snapshot.machine.boot.value()) {}

  std::vector<Finding> judge() {
    if (boot_.lacks_module()) judge_module();
    if (boot_.refuses_module()) judge_signature();
    if (boot_.nouveau != Nouveau::Harmless) {
      add(Code::BootNouveau, msg("boot.nouveau"),
          {boot_.nouveau == Nouveau::Unblocked ? msg("boot.nouveau.unblocked")
                                               : msg("boot.nouveau.initramfs"),
           update_behind(boot_, [](const SystemUpdate& each) { return contains(each.package, "nvidia"); })},
          fix_for_nouveau(boot_, snapshot_.machine.hardware));
    }
    if (boot_.has_wrong_fabric_manager()) {
      const auto fits = [&](const SystemUpdate& each) {
        return brought_driver(each, boot_) || contains(each.package, "fabric");
      };
      add(Code::BootFabricManager, msg("boot.fabric", {boot_.fabric_manager, boot_.libraries}),
          {msg("boot.fabric.why"), update_behind(boot_, fits)}, fix_for_fabric_manager(boot_));
    }
    judge_cdi();
    return findings_;
  }

 private:
  Finding& add(Code code, Message summary, Messages evidence, Fix fix) {
    Finding& finding =
        findings_.emplace_back(finding_about(snapshot_, boot_subject, code, Severity::Warning));
    finding.affected = msg("boot.name");
    finding.summary = std::move(summary);
    finding.evidence = std::move(evidence);
    finding.fixes = {std::move(fix)};
    return finding;
  }

  /// The update of the kernel or of the driver, and the kernel to fall back on.
  Messages background() const {
    const BootKernel& next = boot_.kernels.front();
    const bool is_outdated = !next.version.empty() && !boot_.suits(next.version);
    const auto fits = [&](const SystemUpdate& each) {
      const bool took_it_away =
          each.version.empty() && matches_any({"*nvidia*" + next.release, "*nvidia*dkms*"}, each.package);
      return brought_driver(each, boot_) || took_it_away || (!is_outdated && brought_kernel(each, next));
    };
    const BootKernel* sound =
        first_where(boot_.kernels, [&](const BootKernel& each) { return boot_.can_drive(each); });
    return {update_behind(boot_, fits),
            sound != nullptr ? msg("boot.older", {sound->release}) : msg("boot.no-older")};
  }

  void judge_module() {
    const BootKernel& kernel = boot_.kernels.front();
    Messages evidence = {why_no_module(boot_)};
    if (!kernel.build_error.empty()) evidence.emplace_back(kernel.build_error);
    if (!boot_.held.empty()) evidence.push_back(msg("boot.held", {listed(boot_.held, 4)}));
    append(evidence, background());
    add(Code::BootModuleMissing,
        kernel.module.empty() ? msg("boot.no-module", {kernel.release})
                              : msg("boot.other-version", {kernel.release, kernel.version, boot_.libraries}),
        evidence, fix_for_module(boot_));
  }

  void judge_signature() {
    const BootKernel& kernel = boot_.kernels.front();
    Messages evidence = {kernel.admission == Admission::Unsigned ? msg("boot.unsigned", {kernel.module})
                                                                 : msg("boot.not-enrolled", {kernel.signer})};
    append(evidence, background());
    add(Code::BootModuleRefused, msg("boot.refused", {kernel.release}), evidence, fix_for_signature(boot_));
  }

  void judge_cdi() {
    if (boot_.outdated_cdi.empty()) return;
    const auto& [file, library] = *boot_.outdated_cdi.begin();
    Fix fix{msg("fix.boot.cdi"), by_hand({{"sudo", "nvidia-ctk", "cdi", "generate", "--output=" + file}})};
    if (!boot_.suits(snapshot_.machine.hardware.kernel_driver)) fix.caveats = {msg("caveat.cdi")};
    const bool is_drivers = numbers_in(after(library, ".so.")) > std::vector<long>{100};
    const auto fits = [&](const SystemUpdate& each) {
      return is_drivers ? brought_driver(each, boot_) : contains(each.package, "egl-");
    };
    add(Code::CdiOutdated, msg("boot.cdi", {file, library}), {update_behind(boot_, fits)}, fix).affected =
        msg("boot.cdi.name");
  }

  const Snapshot& snapshot_;
  const NextBoot& boot_;
  std::vector<Finding> findings_;
};

/// Empty while that will soon pass by itself.
Message why_unknown(const NextBoot& boot) {
  if (boot.is_changing) return {};
  if (boot.kernels.empty() || !boot.doubt.empty()) return boot.doubt;
  const BootKernel& kernel = boot.kernels.front();
  if (!kernel.module.empty() && kernel.version.empty()) return msg("boot.no-modinfo", {kernel.module});
  return boot.suits(kernel.version) ? msg("boot.no-keys", {kernel.signer}) : Message();
}

}  // namespace

std::vector<Finding> obstacles_to_restart(const Snapshot& snapshot) {
  std::vector<Finding> findings =
      snapshot.machine.boot ? BootJudge(snapshot).judge() : std::vector<Finding>();
  std::erase_if(findings, [](const Finding& each) { return !is_about_next_boot(each.code); });
  return findings;
}

void judge_next_boot(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.environment.is_machine()) return;
  const NextBoot boot = snapshot.machine.boot.value_or(NextBoot());
  if (boot.kernels.empty())
    verdict.skip({Code::BootFabricManager, Code::BootNouveau, Code::CdiOutdated}, boot_subject);
  if (snapshot.machine.boot) append(verdict.findings, BootJudge(snapshot).judge());
  if (outlook_of(boot) != Outlook::Unknown) return;
  if (boot.kernels.empty() || !boot.can_drive(boot.kernels.front()))
    verdict.skip({Code::BootModuleMissing, Code::BootModuleRefused}, boot_subject);
  if (const Message reason = why_unknown(boot); !reason.empty()) {
    // It is no trouble of today's, so it leaves the icon as it is.
    Finding& finding = verdict.findings.emplace_back(
        finding_about(snapshot, boot_subject, Code::NotChecked, Severity::Note));
    finding.affected = msg("boot.name");
    finding.summary = msg("not-checked.summary", {finding.affected});
    finding.evidence = {reason};
    finding.fixes = {{msg("fix.check-again"), by_hand({snapshot.check_command()})}};
  }
}

}  // namespace gpuvigil
