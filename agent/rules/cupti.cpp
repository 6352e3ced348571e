// CUPTI, which only profiling needs.
#include "model/paths.hpp"
#include "model/version.hpp"
#include "rules/library_fixes.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding missing(const Snapshot& snapshot, const Framework& framework, const Library& cupti) {
  Finding finding = finding_about(snapshot, framework.package, "cupti-missing", Severity::Warning);
  const auto copies = usable_copies(snapshot, cupti);
  finding.summary = copies.empty()
                        ? say("cupti.missing", {framework.label(), cupti.name})
                        : say("cupti.off-path", {framework.label(), paths::parent(copies.front()->path)});
  Strings names;
  for (const Resolution& attempt : cupti.attempts) names.push_back(attempt.name);
  finding.evidence = {say("cupti.names", {framework.title, join(names, ", ")})};
  append(finding.evidence, whereabouts(snapshot, cupti));
  finding.evidence.push_back(Version(framework.version) < Version("1.14") ? say("cupti.effect.abort")
                                                                          : say("cupti.effect"));
  finding.fixes = supply(snapshot, framework, {&cupti});
  return finding;
}

std::optional<Finding> unusable(const Snapshot& snapshot, const Framework& framework, const Library& cupti) {
  const Resolution& result = cupti.result();
  const LoadResult* load = snapshot.load_of(result.path);
  const Version generation(suffix_of(result.soname));
  Finding finding = finding_about(snapshot, framework.package, "cupti-unusable", Severity::Warning);
  if (const std::string problem = load_problem(snapshot, cupti); !problem.empty()) {
    finding.evidence = {problem};
    if (!result.fault) finding.depth = Depth::Load;
  } else if (!generation.empty() && generation[0] != Version(framework.cuda_version)[0]) {
    finding.evidence = {
        say("cupti.generation", {result.path, generation.text(1), framework.title, framework.cuda_version})};
  } else if (load != nullptr && !load->missing_symbols.empty()) {
    finding.evidence = {say("cupti.entry-points", {result.path, listed(load->missing_symbols)})};
    finding.depth = Depth::Load;
  } else {
    return std::nullopt;
  }
  finding.summary = say("cupti.unusable", {framework.label(), result.path});
  finding.evidence.push_back(say("cupti.effect"));
  // A copy that answers only to the fallback name is outdone by any under the first.
  finding.fixes = result.name == cupti.name ? replace(snapshot, framework, {&cupti})
                                            : supply(snapshot, framework, {&cupti});
  return finding;
}

}  // namespace

void judge_cupti(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    const Library* cupti = framework.library("cupti");
    if (cupti == nullptr) continue;
    std::optional<Finding> finding = cupti->result().path.empty() ? missing(snapshot, framework, *cupti)
                                                                  : unusable(snapshot, framework, *cupti);
    if (!finding) continue;
    if (!snapshot.variables.doubt.empty()) {
      append(verdict.unchecked, {"cupti-missing", "cupti-unusable"});
      if (snapshot.expects_gpu())
        add_not_checked(snapshot, verdict, framework.package, snapshot.variables.doubt, {});
      continue;
    }
    depend_on(*cupti, *finding);
    soften_without_gpu(snapshot, *finding);
    const RunReport* run = snapshot.run_of(framework.module);
    if (run != nullptr && run->passed("profile") &&
        std::ranges::any_of(run->mapped, [](const auto& path) { return contains(path, "libcupti"); })) {
      refute(*finding);
    }
    verdict.findings.push_back(std::move(*finding));
  }
}

}  // namespace gpuvigil
