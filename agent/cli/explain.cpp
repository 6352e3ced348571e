// `gpuvigil explain`.
#include "explain/explain.hpp"

#include "cli/commands.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "fix/restore.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

Result<Log> given_log(const std::string& typed) {
  // One byte more than the limit is enough to tell that it is passed.
  if (typed.empty() || typed == "-") {
    if (os::input_is_terminal())
      os::write_text(
          os::Stream::Error,
          std::string("Paste the log, then press ") +
              (os::platform() == Platform::Windows ? "Enter, Ctrl+Z and Enter.\n" : "Enter and Ctrl+D.\n"));
    return Log::read(os::read_input(Log::size_limit + 1));
  }
  const auto file = os::real_disk().open(paths::join(os::current_folder(), typed));
  if (!file) return Error{typed + " is not a file that can be read; to explain a text, pipe it in"};
  return Log::read(file->read(0, Log::size_limit + 1));
}

/// Those that are named, else those in the log, else the active one, else all.
Result<std::vector<Environment>> suspects(const Context& context, const Strings& named, const Log& log) {
  auto environments = chosen_environments(context, named);
  if (!environments || !named.empty()) return environments;
  Strings all;
  for (const Environment& environment : *environments) all.push_back(environment.path);
  const Strings mentioned = mentioned_in(log, all);
  if (const Strings active = named_or_active({}); mentioned.empty())
    return active.empty() ? environments : chosen_environments(context, active);
  std::erase_if(*environments, [&](const Environment& each) { return !has(mentioned, each.path); });
  return environments;
}

}  // namespace

Exit explain_log(const Arguments& arguments) {
  const auto context = Context::load();
  if (!context) return context.error();
  const auto log = given_log(arguments.operand);
  if (!log) return log.error();
  const auto environments = suspects(*context, arguments.environments, *log);
  if (!environments) return environments.error();

  Examiner examiner(*context, false);
  std::vector<Standing> standings = examiner.examine_all(*environments, Depth::Load);
  for (Standing& standing : standings) {
    // The agent also knows what only running shows.
    const auto known = examiner.remembered(standing.snapshot.environment.path);
    if (known && package_changes(known->snapshot, standing.snapshot).empty()) {
      for (const Finding& finding : known->findings) {
        if (finding.depth == Depth::Run) standing.findings.push_back(finding);
      }
    }
  }
  const std::vector<Finding> findings =
      explain(*log, standings, [&](const std::string& path) { return examiner.recent_events(path, 5); });
  const Json json = parse_object(dump({{"schema", 1}, {"findings", findings}}));  // Now surely UTF-8.
  if (arguments.json) {
    print_json(dump(json, 2));
    return 0;
  }
  for (const Json& finding : json.at("findings")) print_finding(finding.get<Finding>(), Detail::Everything);
  return 0;
}

}  // namespace gpuvigil
