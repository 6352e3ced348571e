// The rules that depend on hardware, on values. The others are tested on files, in tests/e2e.
#include "rules/rules.hpp"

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
  CHECK(judge(machine(true, {})).findings.at(0).code == "driver-missing");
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

TEST_CASE("a wheel that would displace another framework's is installed apart") {
  Snapshot snapshot = machine(true, {.library = "/lib/libcuda.so.1"});
  snapshot.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Venv, true};
  snapshot.packages = {{"nvidia-cudnn-cu12", "9.1.0"}, {"pip", "24"}, {"tensorflow", "2.15.0"}};
  snapshot.frameworks = {{.module = "tensorflow",
                          .package = "tensorflow",
                          .folder = "/env/site/tensorflow",
                          .cuda_build = true,
                          .cuda_version = "12.2",
                          .cudnn_version = "8.9",
                          .libraries = {{"cudnn", Need::Gpu, "libcudnn.so.8", {{"libcudnn.so.8"}}}},
                          .link_folder = "/env/site/tensorflow"}};
  CHECK(shell_line(judge(snapshot).findings.at(0).fixes.at(0).commands) ==
        "/env/bin/python -m pip install --target /env/cuda-12.2 'nvidia-cudnn-cu12>=8.9,<9' && "
        "ln -sf /env/cuda-12.2/nvidia/cudnn/lib/lib*.so* /env/site/tensorflow/");
}

}  // namespace
}  // namespace gpuvigil
