// An environment that `uv sync` and `uv run` keep as a lock file says. A fix changes the environment alone,
// never the project's files, and says if the next sync will take that back.
#include "installers/adapter.hpp"
#include "installers/lock_file.hpp"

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
};

}  // namespace

const InstallerAdapter& uv_project_adapter() {
  static const UvProjectAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
