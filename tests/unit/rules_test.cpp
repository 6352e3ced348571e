// The rules that depend on hardware, on values. The others are tested on files, in tests/e2e.
#include "rules/rules.hpp"

#include "compare/blame.hpp"
#include "compare/diff.hpp"
#include "desktop/icon.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

Snapshot machine(bool has_gpu, Driver driver) {
  return {.machine = {.hardware = {has_gpu, "550.54"}, .driver = std::move(driver)}};
}

Signal signal_for(const Snapshot& snapshot) {
  return signal_of({.machine = report_machine(snapshot, judge(snapshot).findings),
                    .environments = {{.checked_at = Time()}}});
}

TEST_CASE("a card without a driver is red even on the first scan, and no card is no fault") {
  CHECK(judge(machine(true, {})).findings.at(0).code == Code::DriverMissing);
  CHECK(signal_for(machine(true, {})) == Signal::Red);
  CHECK(signal_for(machine(false, {})) == Signal::Green);
}

TEST_CASE("no device is an error only where there is one that is not hidden on purpose") {
  const Driver no_device{.library = "/lib/libcuda.so.1", .ending = Ending::Failed, .result = 100};
  Snapshot snapshot = machine(true, no_device);
  CHECK(signal_for(snapshot) == Signal::Red);
  snapshot.variables.values["CUDA_VISIBLE_DEVICES"] = "-1";
  CHECK(signal_for(snapshot) == Signal::Green);

  Snapshot login_node = machine(false, no_device);
  login_node.assume_gpu = true;
  CHECK(signal_for(login_node) == Signal::Green);
}

Strings fixes_in(const Snapshot& snapshot) {
  Strings lines;
  for (const Finding& finding : judge(snapshot).findings) {
    for (const Fix& fix : finding.code == Code::DriverFailed ? finding.fixes : std::vector<Fix>())
      lines.push_back(fix.line());
  }
  return lines;
}

TEST_CASE("B18: a restart is advised only once the next start is known to work") {
  Snapshot snapshot = machine(
      true,
      {.library = "/lib/libcuda.so.570.86", .ending = Ending::Failed, .result = 804, .version = "570.86"});
  snapshot.tools.self = "gpuvigil";
  CHECK(fixes_in(snapshot) == Strings{"gpuvigil check --verbose"});
  const BootKernel kernel{"6.8.0-52-generic", "", "nvidia.ko", "570.86", "", Admission::Admitted};
  snapshot.machine.boot = {Distribution::Ubuntu,
                           "570.86",
                           {kernel},
                           {},
                           ModuleSource::Package,
                           "linux-modules-nvidia-570-open-generic"};
  CHECK(fixes_in(snapshot) == Strings{"sudo reboot"});
  snapshot.machine.boot->kernels = {{kernel.release}};
  snapshot.machine.hardware.kernel_driver = "";
  CHECK(fixes_in(snapshot) == Strings{"sudo apt install linux-modules-nvidia-570-open-6.8.0-52-generic"});
}

TEST_CASE("a library for forward compatibility that wins through ld.so.conf.d is no cause for a restart") {
  const Snapshot snapshot = machine(true, {.library = "/usr/local/cuda/compat/libcuda.so.535.10",
                                           .found_in = "/usr/local/cuda/compat",
                                           .ending = Ending::Failed,
                                           .result = 803,
                                           .version = "535.10",
                                           .hidden = "/usr/lib/libcuda.so.1",
                                           .listed_in = "/etc/ld.so.conf.d/compat.conf"});
  CHECK(fixes_in(snapshot) ==
        Strings{"sudo mv /etc/ld.so.conf.d/compat.conf /etc/ld.so.conf.d/compat.conf.off && sudo ldconfig"});
}

TEST_CASE("B21: under WSL 2, the library of a driver for Linux is the fault") {
  Snapshot snapshot =
      machine(true, {.library = "/usr/lib/libcuda.so.535", .ending = Ending::Failed, .result = 100});
  snapshot.machine.hardware = {.has_gpu = true, .wsl = true};
  CHECK(judge(snapshot).findings.at(0).fixes.at(0).commands.at(0).back() == "libnvidia-compute-*");
  snapshot.machine.driver.library = "/usr/lib/wsl/lib/libcuda.so.1";
  CHECK(judge(snapshot).findings.at(0).fixes.at(0).line() == "shutdown.exe /r");
}

TEST_CASE("a driver that was left asleep neither raises nor resolves anything") {
  const Verdict verdict = judge(machine(true, {.library = "/lib/libcuda.so.1", .deferred = true}));
  CHECK(verdict.findings.empty());
  CHECK(verdict.skipped.contains({Code::DriverFailed, "driver"}));
}

TEST_CASE("B27: an update of glibc is the change that is blamed") {
  Snapshot before{.environment = {"/env", "/env", "/env/bin/python"},
                  .machine = {.glibc = "2.40"},
                  .packages = {{"ctranslate2", "4.5.0"}, {"pip", "24"}},
                  .frameworks = {{.module = "ctranslate2", .package = "ctranslate2"}}};
  Snapshot after = before;
  after.machine.glibc = "2.41";
  after.add({"requests", "2.0"});
  after.frameworks[0].import_fault = {FaultKind::ExecutableStack, "libctranslate2.so.4"};
  const Finding finding = judge(after).findings.at(0);
  CHECK(describe(blame(finding, before, after, {}).changes, 9).str() == "glibc 2.40 → 2.41");
  CHECK(finding.fixes.at(0).line() == "/env/bin/python -m pip install --upgrade ctranslate2");
}

TEST_CASE("a wheel that would displace another framework's is installed apart") {
  Snapshot snapshot = machine(true, {.library = "/lib/libcuda.so.1"});
  snapshot.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv, true};
  snapshot.packages = {{"nvidia-cudnn-cu12", "9.1.0"}, {"pip", "24"}, {"tensorflow", "2.15.0"}};
  snapshot.frameworks = {{.module = "tensorflow",
                          .package = "tensorflow",
                          .folder = "/env/site/tensorflow",
                          .backend = Backend::Cuda,
                          .cuda_version = "12.2",
                          .cudnn_version = "8.9",
                          .libraries = {{"cudnn", Need::Gpu, "libcudnn.so.8", {{"libcudnn.so.8"}}}},
                          .link_folder = "/env/site/tensorflow"}};
  CHECK(judge(snapshot).findings.at(0).fixes.at(0).line() ==
        "/env/bin/python -m pip install --target /env/cuda-12.2 'nvidia-cudnn-cu12>=8.9,<9' && "
        "ln -sf /env/cuda-12.2/nvidia/cudnn/lib/lib*.so* /env/site/tensorflow/");
}

}  // namespace
}  // namespace gpuvigil
