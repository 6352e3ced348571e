// Builds, cuDNN and profiling rights against the GPU that is there, on values.
#include <doctest/doctest.h>

#include "frameworks/framework.hpp"
#include "installers/adapter.hpp"
#include "installers/spelling.hpp"
#include "model/names.hpp"
#include "probe/driver_probe.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

/// A CUDA 12 build of a framework with one library, which is missing unless it has a version.
Snapshot on_gpu(const std::string& capability, const std::string& module, const std::string& library,
                const std::string& version) {
  const std::string path = version.empty() ? "" : "/env/site-packages/nvidia/cudnn/lib/" + library;
  Snapshot snapshot{.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv},
                    .depth = Depth::Load};
  snapshot.machine.driver = {.library = "/lib/libcuda.so.1",
                             .ending = Ending::Ok,
                             .cuda_version = "13.0",
                             .gpus = {{"card", capability}}};
  snapshot.packages = {{.name = module, .version = "2.7.0", .installer = "pip"}};
  if (!version.empty()) snapshot.add({.name = "nvidia-cudnn-cu12", .version = version, .installer = "pip"});
  snapshot.frameworks = {{.module = module,
                          .title = module,
                          .package = module,
                          .version = "2.7.0",
                          .folder = "/env/site-packages/" + module,
                          .backend = Backend::Cuda,
                          .cuda_version = "12.6",
                          .cudnn_version = "9.1",
                          .libraries = {{component_of(library),
                                         Need::Operation,
                                         library,
                                         {{.name = library, .path = path, .real_path = path}}}}}};
  snapshot.probed.loads = {{.path = path, .ending = Ending::Ok, .version = version}};
  return snapshot;
}

std::string first_fix(const Snapshot& snapshot) { return judge(snapshot).findings.at(0).fixes.at(0).line(); }

TEST_CASE("cuDNN 9.11 is a fault before Turing, and no fix installs it there") {
  CHECK(judge(on_gpu("7.0", "torch", "libcudnn.so.9", "9.10.2")).findings.empty());
  CHECK(judge(on_gpu("7.5", "torch", "libcudnn.so.9", "9.11.0")).findings.empty());
  Snapshot volta = on_gpu("7.0", "torch", "libcudnn.so.9", "9.11.0");
  CHECK(judge(volta).findings.at(0).code == Code::CudnnVersion);
  CHECK(contains(first_fix(volta), "'nvidia-cudnn-cu12>=9.1,<10,<9.11'"));
  volta.machine.driver.gpus.push_back({"newer card", "8.6"});
  CHECK(judge(volta).findings.empty());

  CHECK(contains(first_fix(on_gpu("6.1", "torch", "libcudnn.so.9", "")), ",<9.11'"));
  CHECK_FALSE(contains(first_fix(on_gpu("8.0", "torch", "libcudnn.so.9", "")), "9.11"));
  Snapshot by_extra = on_gpu("6.1", "jax", "libcudart.so.12", "");
  by_extra.frameworks[0].cuda_extra = "cuda12";
  CHECK(contains(first_fix(by_extra), "'jax[cuda12]==2.7.0' 'nvidia-cudnn-cu12<9.11'"));
}

TEST_CASE("a GPU that another program has filled is no fault of the environment") {
  const auto worst_after = [](const std::string& error, bool is_taken) {
    Snapshot snapshot = on_gpu("8.6", "torch", "libcudnn.so.9", "9.10.2");
    snapshot.depth = Depth::Run;
    snapshot.probed.runs = {
        {.module = "torch",
         .steps = {{.name = ProbeStep::Import, .ending = Ending::Ok},
                   {.name = ProbeStep::Compute, .ending = Ending::Failed, .message = error}},
         .found_gpu_taken = is_taken}};
    return judge(snapshot).findings.at(0).code;
  };
  CHECK(worst_after("CUBLAS_STATUS_ALLOC_FAILED", false) == Code::GpuOperationFailed);
  CHECK(worst_after("CUBLAS_STATUS_NOT_INITIALIZED", true) == Code::NotChecked);
}

TEST_CASE("a GPU in a gap of a build's list has no code, unless the driver can compile it") {
  const auto verdict_on = [](const std::string& capability, const std::string& list) {
    Snapshot snapshot = on_gpu(capability, "torch", "libcudnn.so.9", "9.10.2");
    snapshot.frameworks[0].architectures = architectures_in(split(list, ' '));
    const std::vector<Finding> findings = judge(snapshot).findings;
    return findings.empty() ? "fine" : name_of(findings[0].severity);
  };
  CHECK(verdict_on("8.9", "sm_75 sm_86 sm_120") == "fine");
  CHECK(verdict_on("8.0", "sm_75 sm_86 sm_120") == "error");
  CHECK(verdict_on("9.0", "sm_75 sm_86 sm_120 compute_120") == "error");
  CHECK(verdict_on("9.0", "sm_75 sm_86 compute_86 sm_120") == "warning");
}

TEST_CASE("a build for other hardware is named as such, and no fix installs anything") {
  for (const FrameworkProfile& profile : framework_profiles()) {
    for (const Backend backend : {Backend::Rocm, Backend::Other}) {
      Snapshot snapshot = on_gpu("8.0", profile.module, "libcudnn.so.9", "");
      snapshot.frameworks[0].backend = backend;
      snapshot.frameworks[0].libraries.clear();
      const Finding finding = judge(snapshot).findings.at(0);
      CHECK(finding.severity == Severity::Note);
      CHECK(std::holds_alternative<ManualStep>(finding.fixes.at(0).actions.at(0)));
      CHECK(finding.fixes.size() == 1);
    }
  }
}

TEST_CASE("uv is not asked for a build that it does not know") {
  Snapshot snapshot = on_gpu("8.0", "torch", "libcudnn.so.9", "");
  const auto fix_for = [&](const std::string& version) {
    snapshot.packages = {{.name = "torch", .version = version, .installer = "uv"}};
    Fix fix{.actions = reinstall(snapshot, snapshot.packages[0])};
    spell_out(fix, snapshot);
    return fix;
  };
  CHECK(contains(fix_for("2.16.0+cu132").line(), "--torch-backend cu132"));
  CHECK_FALSE(contains(fix_for("2.16.0+cu134").line(), "--torch-backend"));
  CHECK(fix_for("2.16.0+cu134").caveats.size() == 1);
}

TEST_CASE("what pixi has installed from PyPI is changed by pixi") {
  Snapshot snapshot{.packages = {{.name = "timm", .version = "1.0", .installer = "uv-pixi"}}};
  snapshot.tools.installers["pixi-pypi"] = snapshot.tools.installers["pixi"] = {.program = "pixi"};
  CHECK(installer_of(snapshot, "timm").name.starts_with("pixi"));
}

TEST_CASE("under Windows' driver an empty list of processes does not make the GPU idle") {
  using Sight = GpuLoad::Sight;
  CHECK_FALSE(is_idle({.sight = Sight::Windows, .busy_percent = 97, .memory_percent = 80}));
  CHECK_FALSE(is_idle({.sight = Sight::Windows, .memory_percent = 80}));
  CHECK(is_idle({.sight = Sight::Windows, .has_processes = true, .busy_percent = 2, .memory_percent = 9}));
  CHECK(is_idle({.used_mib = 900}));
  CHECK_FALSE(is_idle({.sight = Sight::Container, .used_mib = 900}));
}

TEST_CASE("a GPU is taken if others have filled it, or one has it to itself") {
  CHECK(is_taken({.has_processes = true, .free_mib = 300}));
  CHECK(is_taken({.has_processes = true, .is_exclusive = true}));
  CHECK_FALSE(is_taken({.has_processes = true, .free_mib = 9000}));
  CHECK_FALSE(is_taken({.is_exclusive = true, .free_mib = 900}));
}

TEST_CASE("the fix for profiling rights rebuilds the initramfs, or sets Windows' registry value") {
  const auto last_command = [](Platform platform, const Hardware& hardware) {
    const Snapshot snapshot{.platform = platform, .machine = {hardware}};
    Fix fix = profiling_restricted(snapshot, "torch", "").fixes.at(0);
    spell_out(fix, snapshot);
    return join(fix.commands.back(), " ");
  };
  CHECK(last_command(Platform::Linux, {.initramfs_tool = "update-initramfs"}) == "sudo update-initramfs -u");
  CHECK(last_command(Platform::Linux, {.initramfs_tool = "dracut"}) ==
        "sudo dracut --force --regenerate-all");
  CHECK(matches("reg add * RmProfilingAdminOnly *", last_command(Platform::Windows, {})));
  CHECK(matches("reg.exe add *", last_command(Platform::Linux, {.wsl = true})));
}

}  // namespace
}  // namespace gpuvigil
