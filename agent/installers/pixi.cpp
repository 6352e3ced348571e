// pixi's commands edit the project's manifest, so they are always left to the user.
#include "installers/adapter.hpp"
#include "installers/conda_records.hpp"
#include "model/paths.hpp"

namespace gpuvigil {
namespace {

class PixiAdapter final : public InstallerAdapter {
 public:
  PixiAdapter() : InstallerAdapter(PackageFormat::Conda, "pixi", {"pixi", "uv-pixi"}) {}

  Strings environments(const UserPlaces& user) const override {
    return user.children({user.variable("PIXI_HOME", "~/.pixi") + "/envs"});
  }

  Strings variables() const override { return {"PIXI_HOME"}; }

  std::optional<InstallerSetup> find(const Surroundings& here) const override {
    if (!here.disk.is_file(here.snapshot.environment.prefix + "/conda-meta/pixi")) return std::nullopt;
    return InstallerSetup();
  }

  bool takes_charge(const Snapshot& snapshot, const std::string& /*package*/) const override {
    return is_here(snapshot);
  }

  std::vector<Command> install(const Snapshot& snapshot, const InstallPackages& action) const override {
    Command command = start(snapshot, action.how == Install::Upgrade ? "update" : "add");
    for (const Requirement& each : in_condas_terms(snapshot, action.wanted)) command.push_back(each.text());
    return {command};
  }

  std::vector<Command> remove(const Snapshot& snapshot, const RemovePackages& action) const override {
    Command command = start(snapshot, "remove");
    append(command, action.names);
    return {command};
  }

  std::optional<InstallerWork> work_of(const Invocation& call, const ProcessContext& context) const override {
    const bool starts_program = call.says({"run", "shell"});
    if (!starts_program && !call.changes_packages()) return std::nullopt;
    InstallerWork work{
        context.in_project(call.option({"--manifest-path"}), {"pixi.toml", "pyproject.toml"}, ".pixi"),
        starts_program};
    // It can be set to keep a project's environments elsewhere, under the project's name.
    if (!work.targets.empty()) work.targets.push_back("*/" + paths::name(context.folder) + "-*/envs/*");
    if (call.says({"global"})) {
      work.targets = context.within(value_of(context.variables, "PIXI_HOME"));
      work.targets.emplace_back("*/.pixi/envs/*");
    }
    return work;
  }

 private:
  /// The environment is PROJECT/.pixi/envs/NAME.
  static Command start(const Snapshot& snapshot, const std::string& verb) {
    return {"pixi", verb, "--manifest-path",
            paths::parent(paths::parent(paths::parent(snapshot.environment.prefix)))};
  }
};

}  // namespace

const InstallerAdapter& pixi_adapter() {
  static const PixiAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
