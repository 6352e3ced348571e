// The cuDNN that loads against the one that the framework was built with.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/tables.hpp"
#include "model/release.hpp"
#include "rules/exposing.hpp"
#include "rules/library_fixes.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

/// The number that cuDNN and TensorFlow's logs use: 6021 for 6.0.21, 90100 for 9.1.0.
std::string as_number(const Version& version) {
  return std::to_string((version[0] * (version[0] >= 9 ? 10000 : 1000)) + (version[1] * 100) + version[2]);
}

void judge_version(const Snapshot& snapshot, const Framework& framework, const Library& cudnn,
                   Verdict& verdict) {
  const Resolution& result = cudnn.result();
  // The library's own word, else its file's, unless that contradicts its soname.
  const LoadResult* load = snapshot.load_of(result.path);
  Version from_files(result.version);
  if (const Version soname(suffix_of(result.soname)); !soname.empty() && soname[0] != from_files[0])
    from_files = soname;
  const bool asked = load != nullptr && !Version(load->version).empty();
  const Version loaded = asked ? Version(load->version) : from_files;
  const Version built(framework.cudnn_version);

  const auto unsuitable = [&](const Version& version) {
    if (version.empty() || version[0] != built[0]) return !version.empty();
    return version.size() > 1 && built.size() > 1 &&
           (framework.exact_cudnn ? version[1] != built[1] : version[1] < built[1]);
  };
  if (!unsuitable(loaded)) return;

  // Only the official builds are sure to have the minor version that the table gives.
  const Package* package = snapshot.package(framework.package);
  const bool guessed =
      loaded[0] == built[0] && framework.cudnn_from_table && (package == nullptr || package->is_conda());
  Finding finding = finding_about(snapshot, framework.package, Code::CudnnVersion,
                                  guessed ? Severity::Warning : Severity::Error);
  finding.trial.depth = unsuitable(from_files) ? Depth::Read : Depth::Load;
  depend_on(snapshot, cudnn, finding);
  const std::string has_version = loaded.text(std::min<size_t>(loaded.size(), 3));
  finding.summary =
      framework.exact_cudnn
          ? msg("cudnn-version.exact", {framework.label(), framework.cudnn_version, has_version})
          : msg("cudnn-version.at-least",
                {framework.label(), framework.cudnn_version, built.text(1), has_version});
  finding.evidence = {msg("cudnn-version.file", {result.name, result.real_path, has_version}),
                      !profile_of(framework.module).logs_cudnn_numbers
                          ? msg("cudnn-version.effect")
                          : msg("cudnn-version.symptom",
                                {as_number(loaded), as_number(built).substr(0, as_number(built).size() - 2),
                                 has_version, built.text(2)})};
  if (framework.cudnn_from_table) finding.evidence.push_back(msg("cudnn-version.table"));
  finding.fixes = replace(snapshot, framework, {&cudnn});
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

void judge_gpu_support(const Snapshot& snapshot, const Framework& framework, const Library& cudnn,
                       Verdict& verdict) {
  const LoadResult* load = snapshot.load_of(cudnn.result().path);
  const Version loaded(load != nullptr && !load->version.empty() ? load->version : cudnn.result().version);
  const Version ceiling = cudnn_ceiling(snapshot);
  if (ceiling.empty() || loaded < ceiling || cudnn.need == Need::Optional) return;
  // A build that has no code for the GPU itself has a finding of its own.
  const Gpu& gpu = *newest_gpu(snapshot);
  if (finding_for(verdict.findings, {Code::GpuUnsupported, framework.package}) != nullptr) return;
  Finding finding = finding_about(snapshot, framework.package, Code::CudnnVersion, Severity::Error);
  finding.trial.depth = Depth::Load;
  finding.trial.refuted_by = Proof::Convolves;
  finding.trial.inputs.push_back({ChangeKind::Driver, "*"});
  depend_on(snapshot, cudnn, finding);
  finding.summary = msg("cudnn-version.dropped", {framework.label(), loaded.text(2), gpu.name});
  finding.evidence = {msg("cudnn-version.file", {cudnn.name, cudnn.result().real_path, loaded.text(3)}),
                      msg("cudnn-version.dropped.why", {gpu.name, gpu.capability, ceiling.text(2)})};
  finding.fixes = Version(framework.cudnn_version) < ceiling ? replace(snapshot, framework, {&cudnn})
                                                             : suitable_build(snapshot, framework);
  verdict.findings.push_back(std::move(finding));
}

/// Each part checks that the others are of its own release, and is found by name on its own.
void judge_mixing(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  Libraries parts;
  for (const Library& each : framework.libraries) {
    if (each.component.starts_with("cudnn_") && !each.result().path.empty()) parts.push_back(&each);
  }
  const auto folder_of = [](const Library* part) { return paths::parent(part->result().real_path); };
  const std::string own = folder_of(framework.library("cudnn"));
  const auto* home =
      first_where(parts, [&](const Library* each) { return paths::same(folder_of(each), own); });
  const Library* reference = home != nullptr ? *home : parts.empty() ? nullptr : parts.front();
  std::erase_if(parts, [&](const Library* each) {
    const Resolution& result = each->result();
    const bool same_release =
        Version(result.version).size() > 1 && result.version == reference->result().version;
    const bool same_file = std::ranges::any_of(result.shadowed, [&](const Copy& copy) {
      return paths::same(paths::parent(copy.path), folder_of(reference)) && copy.size == result.size;
    });
    return paths::same(folder_of(each), folder_of(reference)) || same_release || same_file;
  });
  if (parts.empty()) return;
  Finding finding = finding_about(snapshot, framework.package, Code::CudnnMixed, Severity::Error);
  const std::string foreign = paths::parent(parts.front()->result().path);
  finding.summary = msg("cudnn-mixed.summary", {framework.label(), folder_of(reference), foreign});
  for (const Library* part : parts) {
    depend_on(snapshot, *part, finding);
    finding.evidence.push_back(msg("cudnn-mixed.part", {part->name, part->result().real_path}));
  }
  finding.evidence.push_back(msg("cudnn-mixed.effect"));
  finding.fixes = take_off_path(snapshot, foreign);
  if (snapshot.on_windows()) {
    finding.fixes = replace(snapshot, framework, parts);
  } else {  // A run path outranks LD_LIBRARY_PATH, and only a preload outranks that.
    Fix whole{msg("fix.cudnn.whole", {foreign}), path_actions(snapshot, {foreign}, VariableEdit::Prepend)};
    whole.actions.push_back(
        set_for_environment(snapshot, "LD_PRELOAD", paths::join(foreign, framework.library("cudnn")->name))
            .back());
    finding.fixes.push_back(whole);
  }
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_cudnn(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    if (!snapshot.variables.doubt.empty()) {
      verdict.skip({Code::CudnnVersion, Code::CudnnMixed}, framework.package);
      continue;
    }
    const Library* cudnn = framework.library("cudnn");
    if (cudnn == nullptr || !cudnn->result().loads()) continue;
    judge_version(snapshot, framework, *cudnn, verdict);
    judge_gpu_support(snapshot, framework, *cudnn, verdict);
    judge_mixing(snapshot, framework, verdict);
  }
}

Version cudnn_ceiling(const Snapshot& snapshot) {
  const Gpu* best = newest_gpu(snapshot);
  return best == nullptr || best->capability.empty() ? Version("")
                                                     : first_cudnn_without(Version(best->capability));
}

void keep_cudnn_usable(const Snapshot& snapshot, Fix& fix) {
  const Version ceiling = cudnn_ceiling(snapshot);
  if (ceiling.empty()) return;
  const std::string limit = "<" + ceiling.text(2);
  for (Action& action : fix.actions) {
    auto* install = std::get_if<InstallPackages>(&action);
    if (install == nullptr) continue;
    bool brings_it = false;
    for (Requirement& each : install->wanted) {
      const Framework* framework = snapshot.framework_of(before(each.name, "["));
      const bool is_for_12 = contains(each.name, "cuda12") ||
                             (framework != nullptr && Version(framework->cuda_version)[0] == 12);
      brings_it = brings_it || (matches("*[*cuda*]", each.name) && is_for_12);
      if (matches_any({"cudnn", "nvidia-cudnn-cu*"}, each.name) && !each.range.starts_with("=") &&
          satisfies(ceiling.text(2), each.range))
        each.range = both_ranges(each.range, limit);
    }
    if (brings_it) install->wanted.push_back({nvidia_wheel("cudnn", 12, snapshot.platform).name, limit});
  }
}

}  // namespace gpuvigil
