#include "inventory/running_tensorboards.hpp"

#include "base/paths.hpp"
#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {

std::vector<RunningTensorBoard> running_tensorboards() {
  std::vector<RunningTensorBoard> running;
  os::Disk& disk = os::real_disk();
  for (const std::string& file :
       disk.glob(paths::join(os::temporary_folder(), ".tensorboard-info"), "pid-*.info")) {
    // Any user can write there, so no field is taken on trust.
    Json info = parse_object(disk.text(file, 1 << 16));
    if (!info["pid"].is_number_unsigned() || !info["port"].is_number_unsigned()) continue;
    const auto process = os::process(info["pid"].get<int>());
    if (!process || !contains(lower(join(process->command, " ")), "tensorboard")) continue;
    const auto text = [&](const char* key) {
      return info[key].is_string() ? info[key].get<std::string>() : "";
    };
    const std::string prefix = trim(text("path_prefix"), "/");
    running.push_back({"http://localhost:" + dump(info["port"]) + "/" + prefix + (prefix.empty() ? "" : "/"),
                       text("logdir")});
  }
  return running;
}

}  // namespace gpuvigil
