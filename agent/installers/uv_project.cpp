// An environment that `uv sync` and `uv run` keep as a lock file says.
#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "installers/lock_file.hpp"
#include "model/release.hpp"

namespace gpuvigil {
namespace {

class UvProjectAdapter final : public InstallerAdapter {
 public:
  UvProjectAdapter() : InstallerAdapter(PackageFormat::Wheel, "uv-project", {"uv"}) {}

  std::optional<InstallerSetup> find(const Surroundings& here) const override {
    return find_lock_file(here, "uv.lock");
  }

  Message caveat(const Snapshot& snapshot, const Action& action) const override {
    if (!is_here(snapshot) || !departs_from_lock(snapshot, setup(snapshot), action)) return {};
    return msg("caveat.lock", {setup(snapshot).lock_file});
  }

  Strings install_words() const override { return {"uv", "add"}; }

  bool works_on_projects() const override { return true; }

  Command pass_on(const Snapshot& snapshot, const Strings& words) const override {
    return starts_with_verb(words, {"uv"}, {"add", "remove", "sync"})
               ? followed_by({program(snapshot)}, words, 1)
               : Command();
  }

  void aim_at_stage(const Snapshot& staged, const std::string& project, StringMap& variables) const override {
    variables["UV_PROJECT_ENVIRONMENT"] = staged.environment.prefix;
    if (is_here(staged) && !project.empty()) variables["UV_PROJECT"] = project;
  }

  StringMap run_as_it_is(const Snapshot& snapshot) const override {
    StringMap variables = {{"UV_NO_SYNC", "1"}};
    if (snapshot.environment.kind == EnvironmentKind::Venv)
      variables["UV_PROJECT_ENVIRONMENT"] = snapshot.environment.prefix;
    return variables;
  }

  std::optional<LockedProject> project(const Snapshot& snapshot, os::Disk& disk) const override {
    const std::string folder = paths::parent(snapshot.environment.prefix);
    if (!is_here(snapshot) || !uv_adapter().can_run(snapshot) ||
        !disk.is_file(paths::join(folder, "pyproject.toml")))
      return std::nullopt;
    return LockedProject{folder, "pyproject.toml", "uv.lock"};
  }

  std::vector<Command> relock(const Snapshot& snapshot, const ProjectState& state,
                              const LockRequest& request) const override {
    std::vector<Command> commands;
    const auto edit_manifest = [&](const std::string& verb, const std::string& name,
                                   const std::string& word) {
      append(commands.emplace_back(Command{program(snapshot), verb, "--frozen", word}),
             section_options(state, name));
    };
    for (const std::string& name : state.among_declared(request.removed)) edit_manifest("remove", name, name);
    Command lock = {program(snapshot), "lock"};
    for (const Requirement& each : request.wanted) {
      if (request.pin || needs_declaring(state, each)) edit_manifest("add", package_of(each), each.text());
      append(lock, {"--upgrade-package", package_of(each) + each.range});
    }
    commands.push_back(lock);
    return commands;
  }

  Command sync(const Snapshot& snapshot, const Strings& left_alone) const override {
    Command command = {program(snapshot), "sync", "--frozen", "--inexact", "--no-install-workspace"};
    for (const std::string& name : left_alone) append(command, {"--no-install-package", name});
    return command;
  }

  std::optional<InstallerWork> work_of(const Invocation& call, const ProcessContext& context) const override {
    if (!call.says({"run"}) && !call.changes_packages()) return std::nullopt;
    const std::string chosen = value_of(context.variables, "UV_PROJECT_ENVIRONMENT");
    std::string start = call.option({"--project", "--directory"});
    if (start.empty()) start = value_of(context.variables, "UV_PROJECT");
    InstallerWork work{
        context.in_project(start, {"pyproject.toml", ".venv/pyvenv.cfg"}, chosen.empty() ? ".venv" : chosen),
        call.says({"run"})};
    if (call.says({"--active"})) append(work.targets, context.active_environment());
    return work;
  }

 private:
  static std::string program(const Snapshot& snapshot) {
    return uv_adapter().can_run(snapshot) ? snapshot.tools.installers.at("uv").program : "uv";
  }

  /// The manifest is left as it is where the lock file alone can hold the change.
  static bool needs_declaring(const ProjectState& state, const Requirement& wanted) {
    const auto declared = state.declared.find(package_of(wanted));
    if (declared == state.declared.end()) return !state.locked.contains(package_of(wanted));
    return !wanted.range.empty() && !(wanted.range.starts_with("==") &&
                                      satisfies(wanted.range.substr(2), declared->second.dependency.range));
  }
};

}  // namespace

const InstallerAdapter& uv_project_adapter() {
  static const UvProjectAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
