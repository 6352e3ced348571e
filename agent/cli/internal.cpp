#include "cli/internal.hpp"

#include <cstdio>
#include <iostream>

#include "app/job.hpp"
#include "app/process_watch.hpp"
#include "fix/recovery.hpp"
#include "inventory/shell.hpp"
#include "model/version.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "probe/driver_probe.hpp"

namespace gpuvigil {

int run_internal(const Strings& words) {
  if (words.size() == 2 && words[0] == "recover") {
    recover_after(Version(words[1])[0], Folders::locate());
    return 0;
  }
  if (words.size() == 2 && words[0] == "processes") {
    os::end_with_parent();
    os::write_text(os::Stream::Output, encode_stale_processes(words[1]));
    return 0;
  }
  if (words.size() == 2) return answer_driver_question(words[0], words[1]);
  if (words[0] == "variables") {
    os::write_text(os::Stream::Output, variable_dump());
    return 0;
  }
  os::end_with_parent();
  std::string job;
  std::getline(std::cin, job);
  os::write_text(os::Stream::Output, perform_job(job));
  // A thread that is stuck in a read may keep the process from ending.
  if (os::platform() == Platform::Linux) std::fclose(stdout);
  return 0;
}

}  // namespace gpuvigil
