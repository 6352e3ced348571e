#include "probe/driver_probe.hpp"

#include <array>
#include <cstdlib>

#include "inventory/variables.hpp"
#include "model/messages.hpp"
#include "os/console.hpp"
#include "os/shared_library.hpp"
#include "probe/transcript.hpp"

namespace gpuvigil {
namespace {

void report(const Json& record) {
  os::write_text(os::Stream::Output, std::string("\n") + record_mark + dump_stored(record) + "\n");
}

Gpu describe_device(const os::SharedLibrary& cuda, int ordinal) {
  constexpr int capability_major = 75;
  constexpr int capability_minor = 76;
  const auto get = cuda.function<int(int*, int)>("cuDeviceGet");
  const auto get_name = cuda.function<int(char*, int, int)>("cuDeviceGetName");
  const auto get_attribute = cuda.function<int(int*, int, int)>("cuDeviceGetAttribute");
  int device = 0;
  if (get == nullptr || get_name == nullptr || get_attribute == nullptr || get(&device, ordinal) != 0)
    return {};
  std::array<char, 256> name{};
  get_name(name.data(), static_cast<int>(name.size()) - 1, device);
  int major = 0;
  int minor = 0;
  get_attribute(&major, capability_major, device);
  get_attribute(&minor, capability_minor, device);
  return {name.data(), std::to_string(major) + "." + std::to_string(minor)};
}

Driver ask_driver(const std::string& library) {
  const auto cuda = os::SharedLibrary::load(library);
  if (!cuda) return {.ending = Ending::Failed, .message = cuda.error().message};
  const auto init = cuda->function<int(unsigned)>("cuInit");
  const auto get_version = cuda->function<int(int*)>("cuDriverGetVersion");
  const auto get_count = cuda->function<int(int*)>("cuDeviceGetCount");
  if (init == nullptr) return {.ending = Ending::Failed, .message = msg("driver.not-a-driver")};

  Driver driver{.result = init(0)};
  if (int version = 0; get_version != nullptr && get_version(&version) == 0 && version > 0) {
    driver.cuda_version = std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  }
  int count = 0;
  if (driver.result == 0 && get_count != nullptr) driver.result = get_count(&count);
  driver.ending = driver.result == 0 ? Ending::Ok : Ending::Failed;
  for (int i = 0; i < std::min(count, 64); ++i) driver.gpus.push_back(describe_device(*cuda, i));
  return driver;
}

Nvml ask_nvml(const std::string& library) {
  const auto nvml = os::SharedLibrary::load(library);
  if (!nvml) return {};
  const auto init = nvml->function<int()>("nvmlInit_v2");
  const auto get_version = nvml->function<int(char*, unsigned)>("nvmlSystemGetDriverVersion");
  const auto get_count = nvml->function<int(unsigned*)>("nvmlDeviceGetCount_v2");
  const auto get_device = nvml->function<int(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2");
  const auto get_processes =
      nvml->function<int(void*, unsigned*, void*)>("nvmlDeviceGetComputeRunningProcesses");
  if (init == nullptr || get_count == nullptr) return {};
  Nvml answer{.result = init()};
  unsigned count = 0;
  if (answer.result != 0 || get_count(&count) != 0) return answer;
  answer.gpus = static_cast<int>(std::min(count, 64U));
  std::array<char, 96> version{};
  if (get_version != nullptr && get_version(version.data(), 95) == 0) answer.version = version.data();
  answer.idle = get_device != nullptr && get_processes != nullptr;
  for (int i = 0; i < answer.gpus && answer.idle; ++i) {
    void* device = nullptr;
    unsigned room = 0;  // With no room for processes, the call succeeds only if there are none.
    answer.idle = get_device(i, &device) == 0 && get_processes(device, &room, nullptr) == 0;
  }
  return answer;
}

Transcript ask_child(const std::string& question, const std::string& library, const StringMap& variables,
                     Duration patience) {
  // Not the user's LD_LIBRARY_PATH, under which gpuvigil itself might not start.
  StringMap passed = variables;
  std::erase_if(passed, [](const auto& each) { return !each.first.starts_with("CUDA_"); });
  if (const std::string own = value_of(os::own_variables(), "LD_LIBRARY_PATH"); !own.empty()) {
    passed["LD_LIBRARY_PATH"] = own;
  }
  return run_probe({.command = {os::own_program(), "internal", question, library},
                    .variables = with_basic_variables(passed),
                    .patience = patience});
}

}  // namespace

Driver probe_driver(const std::string& library, const StringMap& variables, Duration patience) {
  const Transcript transcript = ask_child("driver", library, variables, patience);
  Driver driver{.ending = transcript.ending, .message = transcript.message};
  if (transcript.records.empty()) driver.ending = Ending::Skipped;  // The child never got to the driver.
  for (const Record& record : transcript.records) take(record.fields, "driver", driver);
  driver.library = library;
  return driver;
}

GPUVIGIL_DEFINE_JSON(Nvml, result, version, gpus, idle);

Nvml probe_nvml(const std::string& library, Duration patience) {
  Nvml nvml;
  if (library.empty()) return nvml;
  for (const Record& record : ask_child("nvml", library, {}, patience).records)
    take(record.fields, "nvml", nvml);
  return nvml;
}

int answer_driver_question(const std::string& question, const std::string& library) {
  report({{"event", "ready"}});
  if (question == "driver") {
    report({{"event", "answer"}, {"driver", ask_driver(library)}});
  } else {
    report({{"event", "answer"}, {"nvml", ask_nvml(library)}});
  }
  report({{"event", "end"}});
  std::_Exit(0);  // Without the driver's exit handlers.
}

}  // namespace gpuvigil
