// What XLA needs in order to compile for the GPU, and versions that are known to go wrong.
#include "base/paths.hpp"
#include "frameworks/tables.hpp"
#include "messages/range_words.hpp"
#include "model/release.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

/// Has XLA look under `root` first, and keeps the flags that are set already.
Actions point_xla_to(const Snapshot& snapshot, const std::string& root) {
  Strings flags = split(value_of(snapshot.variables.values, "XLA_FLAGS"), ' ');
  const std::string option = "--xla_gpu_cuda_data_dir=";
  std::erase_if(flags, [&](const std::string& flag) { return flag.starts_with(option); });
  flags.push_back(option + (contains(root, " ") ? "'" + root + "'" : root));
  return set_for_environment(snapshot, "XLA_FLAGS", join(flags, " "));
}

Fix install_compiler(const Snapshot& snapshot, const Framework& framework, const std::string& range) {
  const int major = Version(framework.cuda_version)[0];
  const NvidiaWheel wheel = nvidia_wheel("nvcc", major, snapshot.platform);
  const std::string root = paths::join(paths::parent(framework.folder), paths::parent(wheel.folder));
  std::vector<Requirement> wanted = {{wheel.name, range}};
  if (major >= 13) wanted.push_back({"nvidia-nvvm", range});
  Fix fix{msg("fix.install", {in_words(wheel.name, range)}),
          install(snapshot, wheel_installer_of(snapshot, framework.package), wanted)};
  if (!has(framework.compiler.roots, root)) append(fix.actions, point_xla_to(snapshot, root));
  return fix;
}

void judge_libdevice(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const bool lacks_libraries = std::ranges::any_of(framework.libraries, [](const Library& each) {
    return each.need <= Need::Gpu && !each.result().loads();
  });
  if (framework.compiler.roots.empty() || !framework.compiler.libdevice.empty() || lacks_libraries) return;
  Finding finding = finding_about(snapshot, framework.package, Code::LibdeviceMissing, Severity::Error);
  finding.summary = msg("libdevice.summary", {framework.label()});
  finding.evidence = {msg("libdevice.roots", {listed(framework.compiler.roots)}), msg("libdevice.effect")};
  finding.fixes = {install_compiler(
      snapshot, framework,
      Version(framework.cuda_version)[0] >= 13 ? "==" + Version(framework.cuda_version).text(1) + ".*" : "")};
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

void judge_defect(const Snapshot& snapshot, const Framework& framework, const Defect& defect,
                  Verdict& verdict) {
  const Library* library = framework.library(defect.component);
  const LoadResult* load = library != nullptr ? snapshot.load_of(library->result().path) : nullptr;
  const std::string version = load != nullptr               ? load->version
                              : defect.component == "ptxas" ? framework.compiler.ptxas_version
                                                            : "";
  if (!is_release(version) || !satisfies(version, defect.versions)) return;
  Finding finding = finding_about(snapshot, framework.package, Code::KnownDefect,
                                  defect.wrong_numbers ? Severity::Warning : Severity::Error);
  const Messages words = {framework.label(), defect.component, version, defect.good};
  finding.summary = defect.wrong_numbers ? msg("defect.wrong-numbers", words) : msg("defect.refused", words);
  finding.evidence = {msg(
      "defect.file", {library != nullptr ? library->result().path : framework.compiler.ptxas, defect.good})};
  if (library == nullptr) {
    finding.fixes = {install_compiler(snapshot, framework, ">=" + defect.good)};
  } else {
    finding.trial.depth = Depth::Load;
    depend_on(snapshot, *library, finding);
    const Requirement wanted{
        nvidia_wheel(defect.component, Version(framework.cuda_version)[0], snapshot.platform).name,
        ">=" + defect.good};
    finding.fixes = {{msg("fix.install", {in_words(wanted.name, wanted.range)}),
                      install(snapshot, wheel_installer_of(snapshot, framework.package), {wanted})}};
  }
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_compilers(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    if (!snapshot.variables.doubt.empty()) {
      verdict.skip({Code::LibdeviceMissing, Code::KnownDefect}, framework.package);
      continue;
    }
    judge_libdevice(snapshot, framework, verdict);
    for (const Defect& defect : known_defects(framework.module))
      judge_defect(snapshot, framework, defect, verdict);
  }
}

/// Many never compile a kernel, so it is a note unless it was possible before.
void judge_build_tools(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.outside.build_tools ||
      (!snapshot.outside.build_tools->compiler.empty() && !snapshot.outside.build_tools->header.empty()))
    return;
  const BuildTools& tools = *snapshot.outside.build_tools;
  Finding finding = finding_about(snapshot, tools.package, Code::CompilerMissing, Severity::Note);
  finding.is_loss = snapshot.expects_gpu();
  finding.trial.inputs.erase(
      finding.trial.inputs.begin());  // Another version of the package would need the same.
  const std::string version = Version(snapshot.python.version).text(2);
  Messages lacking;
  Strings debian;
  Strings fedora;
  finding.trial.items.clear();
  const auto lacks = [&](const Message& what, const std::string& on_debian, const std::string& on_fedora) {
    lacking.push_back(what);
    debian.push_back(on_debian);
    fedora.push_back(on_fedora);
    finding.trial.items.push_back(on_debian);
  };
  if (tools.compiler.empty()) lacks(msg("compiler.a-compiler"), "gcc", "gcc");
  if (tools.header.empty()) lacks("Python.h", "python" + version + "-dev", "python" + version + "-devel");
  finding.summary = msg("compiler.summary", {finding.affected, listed(lacking)});
  finding.evidence = {msg("compiler.why", {listed(debian), listed(fedora)})};
  Command command = {"sudo", "apt-get", "install"};
  append(command, debian);
  finding.fixes = {{msg("fix.system-package", {listed(debian)}), by_hand({command})}};
  verdict.findings.push_back(std::move(finding));
}

}  // namespace gpuvigil
