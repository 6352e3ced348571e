#include "os/hangs.hpp"
#include "scan/scan.hpp"

namespace gpuvigil {

ScanRequest scan_request(const Environment& environment, Depth depth, const Variables& variables,
                         const Settings& settings) {
  return {.environment = environment,
          .depth = depth,
          .variables = variables,
          .load_timeout_seconds = settings.load_timeout_seconds,
          .run_timeout_seconds = settings.run_timeout_seconds,
          .import_sweep = settings.import_sweep,
          .test_timeout_seconds = settings.test_timeout_seconds};
}

void apply_choices(const Choices& choices, ScanRequest& request) {
  const std::string& path = request.environment.path;
  request.wants_targets = request.wants_targets || has(choices.added, path);
  if (choices.projects.contains(path)) request.projects = choices.projects.at(path);
  request.test_command = value_of(choices.tests, path);
}

Result<Done> unless_it_hangs(const ScanRequest& request, const std::function<void()>& work) {
  const auto folder = os::first_hang(std::chrono::seconds(request.load_timeout_seconds), work);
  if (folder) return Error{msg("notice.folder-hangs", {*folder})};
  return Done{};
}

}  // namespace gpuvigil
