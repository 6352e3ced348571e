// What the `run` probe saw. It confirms the other rules, and reports what none of them knows.
#include "model/paths.hpp"
#include "rules/installers.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

class RunJudge {
 public:
  RunJudge(const Snapshot& snapshot, const RunReport& run, Verdict& verdict)
      : snapshot_(snapshot),
        run_(run),
        verdict_(verdict),
        framework_(snapshot.framework(run.module)),
        extension_(first_where(snapshot.extensions,
                               [&](const Extension& each) { return each.module == run.module; })),
        package_(framework_ != nullptr   ? framework_->package
                 : extension_ != nullptr ? extension_->package
                                         : before(run.module, ".")) {}

  void judge() {
    for (const RunStep& step : run_.steps) {
      if (step.ending == Ending::Skipped && !step.message.empty()) {
        add_not_checked(snapshot_, verdict_, package_, step.message, all_codes());
        verdict_.findings.back().depth = Depth::Run;
      } else if (step.ending != Ending::Ok && step.ending != Ending::Skipped) {
        judge_failure(step);
        return;  // The later steps fail for the same reason.
      }
    }
    const auto is_faulty_file = [&](const std::string& path) {
      return paths::name(path) == paths::name(extension_->file);
    };
    Finding* doubted = earlier({"extension-mismatch", "cuda-library-missing", "dependency-missing"});
    if (extension_ != nullptr && doubted != nullptr && std::ranges::any_of(run_.others, is_faulty_file))
      refute(*doubted);
    if (framework_ == nullptr) return;
    if (!run_.passed("compute")) verdict_.unchecked.emplace_back("gpu-operation-failed");
    if (!run_.passed("profile")) verdict_.unchecked.emplace_back("profiler-failed");
    if (!run_.passed("devices")) verdict_.unchecked.emplace_back("gpu-not-listed");
    for (const auto& [code, step] :
         StringMap{{"numpy-abi", "array"},
                   {"package-clash", run_.module == "tensorflow" ? "array" : "compute"},
                   {"dependency-missing", framework_->fault_need == Need::Import ? "import" : "compute"},
                   {"driver-too-old", "compute"},
                   {"gpu-unsupported", "compute"}}) {
      if (Finding* predicted = earlier({code}); predicted != nullptr && run_.passed(step)) refute(*predicted);
    }
    if (run_.passed("devices") && run_.gpus.empty()) judge_no_gpu();
    compare_with_prediction();
  }

 private:
  static Strings all_codes() {
    return {"import-failed",   "operation-failed", "gpu-operation-failed",
            "profiler-failed", "gpu-not-listed",   "probe-crashed"};
  }

  /// The problem, of one of these kinds, that the rules have already found with this package.
  Finding* earlier(const Strings& codes) const {
    return first_where(verdict_.findings, [&](const Finding& each) {
      return each.subject == package_ && each.severity != Severity::Note && has(codes, each.code);
    });
  }

  Finding* explanation_of(const RunStep& step) const {
    const Strings gpu_codes = {"cuda-library-missing", "library-unloadable", "driver-failed",
                               "cudnn-version",        "driver-too-old",     "gpu-unsupported",
                               "shadowed-library",     "cudnn-mixed",        "version-mismatch",
                               "libdevice-missing",    "known-defect"};
    if (step.name == "profile") return earlier({"cupti-missing", "cupti-unusable"});
    if (Finding* fatal = earlier({"numpy-abi", "numpy-missing", "package-clash", "dependency-missing",
                                  "extension-mismatch", "duplicate-openmp"}))
      return fatal;
    const bool cannot_link =
        extension_ != nullptr ||
        (framework_ != nullptr && std::ranges::any_of(framework_->libraries, [&](const Library& each) {
           return each.need == Need::Import && !each.result().loads();
         }));
    // A damaged library can bring down the import even where a missing one would not.
    if (step.name == "import" && !cannot_link)
      return step.ending == Ending::Failed ? nullptr : earlier({"library-unloadable"});
    return earlier(gpu_codes);
  }

  Finding start_finding(std::string code, Severity severity) const {
    Finding finding = finding_about(snapshot_, package_, std::move(code), severity);
    finding.depth = Depth::Run;
    finding.inputs.clear();
    return finding;
  }

  Fix by_hand(const std::string& statement) const {
    return {msg("fix.by-hand"), {{snapshot_.environment.python, "-c", statement}}};
  }

  void judge_failure(const RunStep& step) {
    const Message doing = msg("step." + step.name);
    if (Finding* known = explanation_of(step)) {
      known->evidence.push_back(msg("run.confirmed", {doing, step.message}));
      append(verdict_.unchecked, all_codes());
      verdict_.run_obscured = verdict_.run_obscured || step.name != "profile";
      return;
    }
    if (!snapshot_.variables.doubt.empty()) {
      add_not_checked(snapshot_, verdict_, package_, snapshot_.variables.doubt, all_codes());
      verdict_.findings.back().depth = Depth::Run;
      return;
    }

    const StringMap codes = {
        {"import", "import-failed"}, {"compute", "gpu-operation-failed"}, {"profile", "profiler-failed"}};
    std::string code = codes.contains(step.name) ? value_of(codes, step.name) : "operation-failed";
    if (step.ending == Ending::Crashed) code = "probe-crashed";
    if (step.ending == Ending::Hung) code = "probe-hung";
    if (std::ranges::any_of(
            step.log, [](const std::string& line) { return contains(line, "INSUFFICIENT_PRIVILEGES"); })) {
      verdict_.findings.push_back(profiling_restricted(snapshot_, package_, step.message));
      return;
    }
    const bool stops_training = (framework_ != nullptr || extension_ != nullptr) && step.name != "profile" &&
                                step.ending != Ending::Hung;
    Finding finding = start_finding(code, stops_training ? Severity::Error : Severity::Warning);
    finding.inconclusive = step.ending == Ending::Hung;
    finding.summary = msg("run.failed", {finding.affected, doing, step.message});
    finding.evidence = step.log.empty() ? Messages{step.message} : Messages(step.log.begin(), step.log.end());
    if (finding.inconclusive) {
      finding.evidence.push_back(msg("probe-hung.slow"));
      append(verdict_.unchecked, all_codes());
    }
    // Installing it again, as it is, brings in what its own metadata says that it needs.
    const Package* package = snapshot_.package(package_);
    if (step.ending == Ending::Failed) add_unmet_requirements(snapshot_, finding);
    // An extension may well refuse to be imported where there is no GPU.
    if (extension_ != nullptr && !extension_->module.starts_with("torch") &&
        snapshot_.machine.driver.gpus.empty()) {
      finding.severity = Severity::Note;
      finding.is_loss = true;
    }
    if (step.name == "import" && step.ending == Ending::Failed && package != nullptr) {
      finding.fixes.push_back(
          {msg("fix.dependencies", {finding.affected}),
           install(snapshot_, installer_of(snapshot_, package_), {{package_, "==" + package->version}})});
    }
    if (step.name == "import") {
      finding.fixes.push_back(by_hand("import " + run_.module));
    } else {
      finding.fixes.push_back(
          {msg("fix.check-again"),
           {{snapshot_.tools.self, "check", "--depth", "run", "--env", snapshot_.environment.path}}});
    }
    verdict_.findings.push_back(std::move(finding));
  }

  void judge_no_gpu() {
    if (!framework_->cuda_build || snapshot_.machine.driver.gpus.empty()) return;
    if (Finding* known = earlier({"cuda-library-missing", "library-unloadable", "driver-too-old",
                                  "gpu-unsupported", "shadowed-library", "dependency-missing",
                                  "version-mismatch", "known-defect", "cudnn-version"})) {
      known->evidence.push_back(msg("run.confirmed.no-gpu"));
      verdict_.unchecked.emplace_back("gpu-not-listed");
      return;
    }
    if (!snapshot_.variables.doubt.empty()) return;
    Finding finding = start_finding("gpu-not-listed", Severity::Error);
    finding.summary = msg("run.no-gpu", {finding.affected});
    finding.evidence = {msg("run.no-gpu.evidence", {snapshot_.machine.driver.gpus[0].name,
                                                    snapshot_.machine.driver.gpus[0].capability})};
    const StringMap listings = {
        {"tensorflow",
         "import os; os.environ.update(TF_CPP_MAX_VLOG_LEVEL='1'); from tensorflow.python.client import "
         "device_lib; device_lib.list_local_devices()"},
        {"torch", "import torch; torch.cuda.init()"},
        {"jax", "import jax; jax.devices('cuda')"},
        {"onnxruntime", "import onnxruntime; onnxruntime.print_debug_info()"},
        {"cupy", "import cupy; cupy.show_config()"},
        {"ctranslate2", "import ctranslate2; ctranslate2.get_supported_compute_types('cuda')"}};
    add_unmet_requirements(snapshot_, finding);
    finding.fixes.push_back(by_hand(value_of(listings, run_.module)));
    verdict_.findings.push_back(std::move(finding));
  }

  void compare_with_prediction() {
    Finding finding = start_finding("unexpected-library", Severity::Note);
    for (const std::string& path : run_.mapped) {
      const Library* library = framework_->library(component_of(paths::name(path)));
      if (library == nullptr || paths::among(run_.mapped, library->result().real_path)) continue;
      finding.evidence.push_back(msg("run.unexpected.evidence", {path, library->name}));
      if (finding.fixes.empty())
        finding.fixes = {
            {msg("fix.why"),
             {{snapshot_.tools.self, "why", library->name, "--env", snapshot_.environment.path}}}};
    }
    finding.summary = msg("run.unexpected", {finding.affected});
    if (!finding.evidence.empty()) verdict_.findings.push_back(std::move(finding));
  }

  const Snapshot& snapshot_;
  const RunReport& run_;
  Verdict& verdict_;
  const Framework* framework_;
  const Extension* extension_;
  std::string package_;
};

}  // namespace

void judge_runs(const Snapshot& snapshot, Verdict& verdict) {
  for (const Extension& extension : snapshot.extensions) {
    if (snapshot.run_of(extension.module) != nullptr) continue;
    append(verdict.unchecked, {"import-failed " + extension.package, "probe-crashed " + extension.package});
  }
  for (const RunReport& run : snapshot.runs) RunJudge(snapshot, run, verdict).judge();
}

}  // namespace gpuvigil
