// An environment that Poetry manages. A fix changes the environment alone, never the project's files, and
// says if the next `poetry install` may take that back.
#include "installers/adapter.hpp"
#include "installers/lock_file.hpp"

namespace gpuvigil {
namespace {

class PoetryAdapter final : public InstallerAdapter {
 public:
  PoetryAdapter() : InstallerAdapter(PackageFormat::Wheel, "poetry", {"poetry"}) {}

  Strings environments(const UserPlaces& user) const override {
    const std::string usual = user.on_windows() ? user.variable("LOCALAPPDATA") + "/pypoetry/Cache"
                                                : user.variable("XDG_CACHE_HOME", "~/.cache") + "/pypoetry";
    return user.children({user.variable("POETRY_VIRTUALENVS_PATH",
                                        user.variable("POETRY_CACHE_DIR", usual) + "/virtualenvs")});
  }

  Strings variables() const override { return {"POETRY_VIRTUALENVS_PATH", "POETRY_CACHE_DIR"}; }

  std::optional<InstallerSetup> find(const Surroundings& here) const override {
    if (auto project = find_lock_file(here, "poetry.lock")) return project;
    // An environment in Poetry's cache does not say whose it is.
    const auto by_poetry = [](const Package& each) { return each.installer.starts_with("poetry"); };
    if (std::ranges::none_of(here.snapshot.packages, by_poetry)) return std::nullopt;
    return InstallerSetup{.lock_file = "poetry.lock"};
  }

  Message caveat(const Snapshot& snapshot, const Action& action) const override {
    if (!is_here(snapshot) || !departs_from_lock(snapshot, setup(snapshot), action)) return {};
    return msg("caveat.poetry", {setup(snapshot).lock_file});
  }

  std::optional<InstallerWork> work_of(const Invocation& call, const ProcessContext& context) const override {
    if (!call.changes_packages()) return std::nullopt;
    InstallerWork work{context.in_project(call.option({"--project", "-P", "--directory", "-C"}),
                                          {"pyproject.toml"}, ".venv")};
    if (work.targets.empty()) return work;
    work.targets.emplace_back("*-py3.*/*");       // As it names its own, wherever it is set to keep them.
    append(work.targets, context.site_of(call));  // It can be set to make none.
    append(work.targets, context.active_environment());
    return work;
  }
};

}  // namespace

const InstallerAdapter& poetry_adapter() {
  static const PoetryAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
