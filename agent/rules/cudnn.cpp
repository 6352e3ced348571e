// The cuDNN that loads against the one that the framework was built with.
#include "model/version.hpp"
#include "rules/library_fixes.hpp"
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
  const bool guessed = loaded[0] == built[0] && framework.cudnn_from_table &&
                       (package == nullptr || package->installer == "conda");
  Finding finding = finding_about(snapshot, framework.package, "cudnn-version",
                                  guessed ? Severity::Warning : Severity::Error);
  finding.depth = unsuitable(from_files) ? Depth::Read : Depth::Load;
  depend_on(snapshot, cudnn, finding);
  const std::string has_version = loaded.text(std::min<size_t>(loaded.size(), 3));
  finding.summary =
      framework.exact_cudnn
          ? say("cudnn-version.exact", {framework.label(), framework.cudnn_version, has_version})
          : say("cudnn-version.at-least",
                {framework.label(), framework.cudnn_version, built.text(1), has_version});
  finding.evidence = {say("cudnn-version.file", {result.name, result.real_path, has_version}),
                      say("cudnn-version.symptom",
                          {as_number(loaded), as_number(built).substr(0, as_number(built).size() - 2),
                           has_version, built.text(2)})};
  if (framework.cudnn_from_table) finding.evidence.push_back(say("cudnn-version.table"));
  finding.fixes = replace(snapshot, framework, {&cudnn});
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_cudnn(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.variables.doubt.empty()) {
    verdict.unchecked.emplace_back("cudnn-version");
    return;
  }
  for (const Framework& framework : snapshot.frameworks) {
    const Library* cudnn = framework.library("cudnn");
    if (cudnn != nullptr && cudnn->result().loads()) judge_version(snapshot, framework, *cudnn, verdict);
  }
}

}  // namespace gpuvigil
