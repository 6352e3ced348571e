// `gpuvigil export`.
#include "change/going_back.hpp"
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/dialogue.hpp"
#include "cli/output.hpp"
#include "cli/recorded_state.hpp"
#include "installers/adapter.hpp"
#include "inventory/permissions.hpp"
#include "os/console.hpp"
#include "os/system.hpp"

namespace gpuvigil {

Exit export_state(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  const Strings named = named_or_at_hand(arguments.environments);
  if (named.size() != 1) return one_environment(*context, arguments).error();
  // The history outlasts the environment.
  const auto environment = one_environment(*context, arguments);
  if (!environment && named_environment(named.front())) return environment.error();
  Checkup now;
  if (environment && (arguments.operand.empty() || wants_previous(arguments)))
    now = EnvironmentView(*context, *environment, false, EnvironmentView::Look::Thorough).checkup();
  auto scan = scan_meant(*context, arguments, environment_key(named.front()), now);
  const bool is_broken = has_problem(now.findings);
  const bool wants_present = environment && arguments.operand.empty() && (!is_broken || !scan);
  if (wants_present && !now.snapshot.is_readable()) return cannot_read(now.snapshot);
  if (wants_present) scan = StoredScan{.at = os::now(), .snapshot = now.snapshot};
  if (!scan) return scan.error();
  // The output is usually redirected to a file.
  if (is_broken && arguments.operand.empty())
    os::write_text(
        os::Stream::Error,
        (wants_present ? say("export.broken") : say("export.earlier", {describe_scan(*scan)})) + "\n");

  const Snapshot& state = scan->snapshot;
  const Installer installer = state.environment.kind == EnvironmentKind::Conda
                                  ? conda_installer(state)
                                  : wheel_installer_of(state, "");
  const Message when =
      wants_present ? Message(os::local_time(scan->at, "%Y-%m-%d %H:%M")) : describe_scan(*scan);
  print("# " + say("export.heading", {display_name(state.environment.path), state.python.version, when}));
  for (const Package& package : state.packages) {
    if (contains(package.version, "+") && !package.origin.is_direct() && !package.is_conda())
      print("# " + say("export.variant", {package.name + " " + package.version}));
  }
  os::write_text(os::Stream::Output, adapter_of(installer).exported(state));
  return 0;
}

}  // namespace gpuvigil
