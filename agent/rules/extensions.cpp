// Packages with binaries that link CUDA or a framework. One that has other uses, and does not require that
// framework, gets only a note: the binary at fault may be an optional part.
#include "base/paths.hpp"
#include "frameworks/tables.hpp"
#include "rules/library_fixes.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding extension_finding(const Snapshot& snapshot, const Extension& extension, Code code) {
  const bool is_for_gpu = contains(extension.package, "gpu") || matches("*-cu1*", extension.package) ||
                          contains(extension.package, "cuda1");
  const bool essential = extension.requires_host || !extension.has_other_use || is_for_gpu;
  Finding finding =
      finding_about(snapshot, extension.package, code, essential ? Severity::Error : Severity::Note);
  finding.is_loss = !essential;
  finding.trial.refuted_by = Proof::LoadsFile;
  if (const Framework* host = snapshot.framework(extension.host))
    append(finding.trial.inputs, inputs_of(snapshot, host->package));
  return finding;
}

/// A release that suits the framework as it is, or else the framework that this release declares.
void add_matching_fixes(const Snapshot& snapshot, const Extension& extension, const Framework& host,
                        Finding& finding) {
  const Installer installer = installer_of(snapshot, extension.package);
  const bool is_declared =
      std::ranges::any_of(snapshot.requirements.unmet, [&](const UnmetRequirement& each) {
        return each.package == extension.package && each.dependency == host.module;
      });
  if (installer.is_conda()) {
    finding.fixes.push_back({msg("fix.upgrade", {extension.package}),
                             install(snapshot, installer, {{extension.package}}, Install::Upgrade)});
    return;
  }
  // Asking for any other release leaves the rest of the environment alone, unlike --upgrade.
  const std::string other = (extension.cuda_releases.empty() ? "!=" : ">") +
                            before(snapshot.package(extension.package)->version, "+");
  finding.fixes.push_back(
      {msg("fix.extension.release", {extension.package, host.label()}),
       install(snapshot, installer, {{extension.package, other}, {host.package, "==" + host.version}})});
  if (is_declared) {
    add_unmet_requirements(snapshot, finding);
  } else if (extension.cuda_releases
                 .empty()) {  // With no version of it on record, an installer cannot choose.
    finding.fixes.insert(finding.fixes.begin(),
                         {msg("fix.extension.build", {extension.package, host.label()}),
                          install(snapshot, installer, {{extension.package}}, Install::FromSource)});
  }
}

Finding built_for_another(const Snapshot& snapshot, const Extension& extension, const Framework& host) {
  Finding finding = extension_finding(snapshot, extension, Code::ExtensionMismatch);
  const Messages words = {finding.affected, host.label(), host.title};
  const bool wants_cuda = extension.fault->kind == FaultKind::Missing && !host.cuda_build();
  finding.summary = wants_cuda            ? msg("extension.cpu-host", words)
                    : extension.other_abi ? msg("extension.abi", words)
                                          : msg("extension.other-release", words);
  finding.evidence = {describe(*extension.fault)};
  if (wants_cuda) {
    finding.fixes = suitable_build(snapshot, host);
    soften_without_gpu(snapshot, finding);
  } else {
    add_matching_fixes(snapshot, extension, host, finding);
  }
  return finding;
}

Finding lacks_cuda(const Snapshot& snapshot, const Extension& extension) {
  Finding finding = extension_finding(snapshot, extension, Code::CudaLibraryMissing);
  const Framework* host = snapshot.framework(extension.host);
  Framework user{
      .title = extension.package,
      .package = extension.package,
      .folder = paths::join(paths::parent(snapshot.package(extension.package)->record), extension.package),
      .cuda_version = host != nullptr && host->cuda_build() ? host->cuda_version : "12"};
  for (const std::string& name : extension.missing) {
    const Library& library =
        user.libraries.emplace_back(Library{component_of(name), Need::Import, name, {{.name = name}}});
    const std::string major = Version(suffix_of(name)).text(1);
    // Before 11, each minor release has a runtime of its own name.
    const bool tells = has(Strings{"cudart", "nvrtc"}, library.component) ||
                       (library.component == "cublas" && major != "10");
    if (tells) user.cuda_version = major == "11" ? "11.8" : Version(major)[0] < 11 ? suffix_of(name) : major;
    if (library.component == "cudnn") user.cudnn_version = major;
  }
  finding.summary = msg("library.missing",
                        {finding.affected, Version(user.cuda_version).text(1), listed(extension.missing, 3)});
  finding.evidence = {describe(*extension.fault)};
  finding.trial.items.clear();
  Libraries missing;
  for (const Library& library : user.libraries) {
    missing.push_back(&library);
    finding.trial.items.push_back(library.component);
    depend_on(snapshot, library, finding);
    append(finding.evidence, whereabouts(snapshot, library));
  }
  if (host != nullptr && host->cuda_build())
    finding.evidence.push_back(msg("library.built-for.cuda", {host->label(), host->cuda_version}));
  finding.fixes = supply(snapshot, user, missing);
  soften_without_gpu(snapshot, finding);
  return finding;
}

Finding cannot_link(const Snapshot& snapshot, const Extension& extension) {
  Finding finding = extension_finding(snapshot, extension, Code::DependencyMissing);
  finding.summary = msg("dependency.unusable", {finding.affected, paths::name(extension.fault->name)});
  if (!component_of(extension.fault->name).empty())
    finding.trial.inputs.push_back({ChangeKind::Package, "lib:" + component_of(extension.fault->name)});
  explain_fault(snapshot, *extension.fault, finding);
  add_unmet_requirements(snapshot, finding);
  finding.fixes.push_back(
      {msg("fix.reinstall", {extension.package}), reinstall(snapshot, *snapshot.package(extension.package))});
  return finding;
}

std::optional<Finding> lacks_variant(const Snapshot& snapshot, const Extension& extension,
                                     const Framework& host) {
  const bool exact = needs_exact_cuda(extension.package, snapshot.package(extension.package)->version);
  const auto serves = [&](const std::string& release) {
    return exact ? release == host.cuda_version : Version(release)[0] == Version(host.cuda_version)[0];
  };
  if (extension.cuda_releases.empty() || !host.cuda_build() ||
      snapshot.variables.values.contains("BNB_CUDA_VERSION") ||
      std::ranges::any_of(extension.cuda_releases, serves))
    return std::nullopt;
  Finding finding = extension_finding(snapshot, extension, Code::ExtensionMismatch);
  finding.summary = msg("extension.no-variant", {finding.affected, host.cuda_version, host.label()});
  finding.evidence = {msg("extension.variants", {listed(extension.cuda_releases)}),
                      msg("library.effect.cpu", {extension.package})};
  add_matching_fixes(snapshot, extension, host, finding);
  soften_without_gpu(snapshot, finding);
  return finding;
}

std::optional<Finding> judge_extension(const Snapshot& snapshot, const Extension& extension) {
  const Framework* host = snapshot.framework(extension.host);
  if (!extension.fault) return host != nullptr ? lacks_variant(snapshot, extension, *host) : std::nullopt;
  const LinkFault& fault = *extension.fault;
  const bool about_host = fault.name.empty() ||
                          paths::is_within(fault.path, host != nullptr ? host->folder : "") ||
                          (fault.kind == FaultKind::Missing && component_of(fault.name).empty());
  if (host != nullptr && about_host) return built_for_another(snapshot, extension, *host);
  return fault.kind == FaultKind::Missing ? lacks_cuda(snapshot, extension)
                                          : cannot_link(snapshot, extension);
}

}  // namespace

void judge_extensions(const Snapshot& snapshot, Verdict& verdict) {
  for (const Extension& extension : snapshot.extensions) {
    const Framework* host = snapshot.framework(extension.host);
    const bool host_is_broken =
        host != nullptr && std::ranges::any_of(verdict.findings, [&](const Finding& each) {
          return each.subject == host->package && each.severity == Severity::Error &&
                 each.code != Code::NumpyAbi;
        });
    std::optional<Finding> finding = judge_extension(snapshot, extension);
    if (!finding) continue;
    if (host_is_broken && finding->code != Code::ExtensionMismatch) continue;  // It lacks the same libraries.
    if (!snapshot.variables.doubt.empty() && finding->code != Code::ExtensionMismatch) {
      add_not_checked(snapshot, verdict, extension.package, snapshot.variables.doubt, {finding->code});
    } else {
      verdict.findings.push_back(std::move(*finding));
    }
  }
}

}  // namespace gpuvigil
