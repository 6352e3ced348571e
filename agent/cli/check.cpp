// `gpuvigil check`.
#include "cli/commands.hpp"
#include "cli/examine.hpp"
#include "cli/output.hpp"
#include "inventory/terminal.hpp"
#include "model/json.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "scan/saved.hpp"

namespace gpuvigil {
namespace {

bool is_incomplete(const Report& report) {
  const auto inconclusive = [](const std::vector<Finding>& findings) {
    return std::ranges::any_of(findings,
                               [](const Finding& each) { return each.inconclusive && !each.muted; });
  };
  return report.environments.empty() || inconclusive(report.machine.findings) ||
         std::ranges::any_of(report.environments, inconclusive, &EnvironmentReport::findings);
}

/// All that a report of depth `read` depends on, apart from the files that its scans consult.
std::string question_for(const Context& context, const std::vector<Environment>& environments,
                         bool assume_gpu) {
  const os::User user = os::current_user();
  // The hour, because a likely cause is one that is recent.
  Json question = {environments,
                   assume_gpu,
                   inherited_variables(),
                   os::gpu_hardware(),
                   language(),
                   user_shell(),
                   user.home,
                   user.shell,
                   os::program_for_users(),
                   os::now().time_since_epoch() / std::chrono::hours(1)};
  for (const std::string& file :
       {os::own_program(), context.folders.choices_file(), context.folders.history_file()})
    question.push_back(os::stamp_of(os::real_disk(), {file}));
  return digest(dump(question));
}

/// Only files decide such a report, so the last one holds until one of them changes.
Report read_or_recall(const Context& context, const std::vector<Environment>& environments, bool assume_gpu) {
  const std::string file = paths::join(context.folders.cache, "check-" + digest(dump(environments)));
  const std::string question = question_for(context, environments, assume_gpu);
  const Saved saved = Saved::load(file);
  if (saved.answers(question)) {
    Report report = parse_object(saved.answer).get<Report>();
    for (EnvironmentReport& each : report.environments) each.checked_at = os::now();
    return report;
  }
  Examiner examiner(context, assume_gpu);
  Report report = report_of(examiner.examine_all(environments, Depth::Read));
  if (!is_incomplete(report) && os::make_private_folder(context.folders.cache))
    Saved{question, dump_report(report), os::encode(examiner.consulted())}.save(file);
  return report;
}

}  // namespace

Exit check(const Arguments& arguments) {
  const auto context = Context::load();
  if (!context) return context.error();
  const auto environments = chosen_environments(*context, arguments.environments);
  if (!environments) return environments.error();
  const Depth depth = from_name<Depth>(arguments.depth).value_or(Depth::Load);
  const Report report =
      depth == Depth::Read
          ? read_or_recall(*context, *environments, arguments.assume_gpu)
          : report_of(Examiner(*context, arguments.assume_gpu).examine_all(*environments, depth));
  if (arguments.json) {
    print_json(dump(report, 2));
  } else {
    print_report(report, arguments.verbose ? Detail::Everything : Detail::Problems);
  }
  if (report.status() == Status::Broken) return 1;
  return is_incomplete(report) ? 2 : 0;
}

}  // namespace gpuvigil
