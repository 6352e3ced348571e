// uv as `uv pip`, which works on an environment as pip does.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "installers/adapter.hpp"
#include "installers/tool_settings.hpp"
#include "installers/wheel_options.hpp"

namespace gpuvigil {
namespace {

/// The mirror that pip is set to and uv is not, for a command that the user is to paste. A scan starts no
/// installer, so it can only read their usual files. On a stage they are asked.
std::string pip_mirror(const Surroundings& here) {
  const std::string& prefix = here.snapshot.environment.prefix;
  const bool windows = paths::is_windows(here.home);
  const Strings of_uv = here.settings_in(windows ? Strings{"AppData/Roaming/uv/uv.toml"}
                                                 : Strings{".config/uv/uv.toml", "/etc/uv/uv.toml"});
  const StringMap& variables = here.snapshot.variables.values;
  if (contains(join(of_uv, "\n"), "index") || variables.contains("UV_INDEX_URL") ||
      variables.contains("UV_DEFAULT_INDEX"))
    return {};
  if (variables.contains("PIP_INDEX_URL")) return variables.at("PIP_INDEX_URL");
  Strings files = {value_of(variables, "PIP_CONFIG_FILE")};
  append(files, windows ? Strings{prefix + "/pip.ini", "AppData/Roaming/pip/pip.ini", "pip/pip.ini",
                                  paths::join(value_of(variables, "PROGRAMDATA"), "pip/pip.ini")}
                        : Strings{prefix + "/pip.conf", ".config/pip/pip.conf", ".pip/pip.conf",
                                  "/etc/pip.conf", "/etc/xdg/pip/pip.conf"});
  for (const std::string& line : here.settings_in(files)) {
    const size_t sign = line.find_first_of("=:");
    if (has(Strings{"index-url", "index_url"}, trim(line.substr(0, sign))))
      return showable_address(trim(line.substr(sign + 1)));
  }
  return {};
}

/// The search path without the folder of any environment whose `uv` is only the script that adds its pins.
std::string without_pinning_script(const Surroundings& here) {
  Strings folders = paths::split_list(here.search_path);
  std::erase_if(folders, [&](const std::string& folder) {
    return is_pinning_script(here.disk, paths::join(folder, "uv"));
  });
  return paths::join_list(folders, paths::platform_of(here.home));
}

class UvAdapter final : public InstallerAdapter {
 public:
  UvAdapter() : InstallerAdapter(PackageFormat::Wheel, "uv", {"uv", "uvx"}) {}

  Strings environments(const UserPlaces& user) const override {
    const std::string own = user.data_folder() + "/uv";
    return user.children({user.variable("UV_PYTHON_INSTALL_DIR", own + "/python"),
                          user.variable("UV_TOOL_DIR", own + "/tools"), own + "/data/python",
                          own + "/data/tools"});
  }

  Strings variables() const override {
    return {"UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR",   "UV_INDEX_URL",
            "UV_DEFAULT_INDEX",      "PIP_INDEX_URL", "PIP_CONFIG_FILE"};
  }

  std::optional<InstallerSetup> find(const Surroundings& here) const override {
    const std::string config = here.disk.text(here.snapshot.environment.prefix + "/pyvenv.cfg");
    return InstallerSetup{
        .program = here.disk.find_program("uv", without_pinning_script(here)),
        .settings = {{"pip_index", pip_mirror(here)}, {"made_it", field_of(config, "uv", '=')}}};
  }

  bool takes_charge(const Snapshot& snapshot, const std::string& package) const override {
    const Package* installed = snapshot.package(package);
    // A new package is for the tool that has installed most of the others.
    const auto count = [&](const char* tool) {
      return std::ranges::count(snapshot.packages, tool, &Package::installer);
    };
    const bool by_uv =
        installed != nullptr ? installed->installer == "uv" : count("uv") > count("pip") && can_run(snapshot);
    if (snapshot.package("pip") != nullptr) return by_uv && can_run(snapshot);
    // pip would have to be installed first, into an environment that its user has kept without it.
    return can_run(snapshot) || count("uv") > 0 || !value_of(setup(snapshot).settings, "made_it").empty();
  }

  bool creates(const Snapshot& snapshot, const std::string& python_version) const override {
    return can_run(snapshot) && Version(python_version) >= Version("3.8");
  }

  std::vector<Command> install(const Snapshot& snapshot, const InstallPackages& action) const override {
    const std::string& python = snapshot.environment.python;
    std::vector<Command> commands;
    Command command = {program(snapshot)};
    if (!action.build.empty() && !can_run(snapshot)) {
      commands = pip_adapter().install(snapshot, {.wanted = {{"uv"}}});
      command = {python, "-m", "uv"};
    }
    // uv does not read pip's settings, and would ask the public index for a private name.
    const std::string mirror = snapshot.tools.is_stage ? "" : value_of(setup(snapshot).settings, "pip_index");
    if (mirror == private_address && commands.empty() && action.folder.empty()) {
      command = {snapshot.tools.self,
                 "try",
                 "--apply",
                 "--env",
                 snapshot.environment.path,
                 "--",
                 "uv",
                 "pip",
                 "install"};
    } else {
      append(command, {"pip", "install", "--python", python});
    }
    if (!action.build.empty()) append(command, {"--torch-backend", action.build});
    if (!mirror.empty() && mirror != private_address) append(command, {"--index-url", mirror});
    append(command, install_arguments(snapshot, action));
    commands.push_back(command);
    return commands;
  }

  std::vector<Command> remove(const Snapshot& snapshot, const RemovePackages& action) const override {
    Command command = {program(snapshot), "pip", "uninstall", "--python", snapshot.environment.python};
    append(command, guard_option(snapshot, snapshot.package(action.names.front())));
    append(command, action.names);
    return {command};
  }

  std::vector<Command> create(const Snapshot& snapshot, const CreateEnvironment& action) const override {
    return {{program(snapshot), "venv", "--seed", "--python", action.python_version, action.prefix}};
  }

  Strings install_words() const override { return {"uv", "pip", "install"}; }

  Command pass_on(const Snapshot& snapshot, const Strings& words) const override {
    if (!starts_with_verb(words, {"uv", "pip"}, {"install", "uninstall", "sync"}) ||
        snapshot.environment.kind == EnvironmentKind::System)
      return {};
    return followed_by({program(snapshot), "pip", words[2], "--python", snapshot.environment.python}, words,
                       3);
  }

  void aim_at_stage(const Snapshot& staged, const std::string& /*project*/,
                    StringMap& variables) const override {
    for (const char* name : {"UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_PROJECT", "UV_WORKING_DIR"})
      variables.erase(name);
    if (const std::string pins = pins_file(staged); os::real_disk().is_file(pins))
      variables.emplace("UV_CONSTRAINT", pins);
  }

  Result<StringMap> settings_on_stage(const Snapshot& staged, const ToolStart& start) const override {
    StringMap variables = start.variables;
    if (can_run(staged)) {  // Otherwise pip is about to install it.
      const auto own = ask_uv(program(staged), start);
      if (!own) return own.error();
      for (const std::string name : {"target", "prefix"}) {
        if (has(*own, name + ": Some(")) return Error{msg("stage.sent-elsewhere", {name, "uv"})};
      }
      if (!has(*own, "indexes: [],") || !has(*own, "no_index: false,")) return variables;
    }
    const auto pips = ask_pip(staged, start);
    if (!pips) return pips.error();
    variables.merge(pips_indexes_for_uv(*pips));
    return variables;
  }

  std::optional<Pinning> pinning(const Snapshot& snapshot) const override {
    return constraints_for(snapshot);
  }

  std::optional<InstallerWork> work_of(const Invocation& call, const ProcessContext& context) const override {
    const bool manages_own = !call.arguments.empty() && has(Strings{"tool", "python"}, call.arguments[0]);
    if (call.tool == "uvx" || (manages_own && call.changes_packages())) {
      InstallerWork work{{"*/uv/*"}, call.tool == "uvx"};
      for (const char* variable : {"UV_TOOL_DIR", "UV_PYTHON_INSTALL_DIR"})
        append(work.targets, context.within(value_of(context.variables, variable)));
      return work;
    }
    if (call.says({"run"})) return std::nullopt;
    Destinations targets =
        context.in_project(call.option({"--directory"}), {"pyproject.toml", ".venv/pyvenv.cfg"}, ".venv");
    if (call.says({"venv"}) && !call.says({"pip"})) {
      for (const std::string& word : targets.empty() ? Strings() : call.arguments)
        append(targets, context.within(word));
      return InstallerWork{targets};
    }
    if (!call.says({"pip"}) || !call.changes_packages()) return std::nullopt;
    std::string named = call.option({"--python", "-p", "--target", "--prefix"});
    if (named.empty()) named = value_of(context.variables, "UV_PYTHON");
    if (is_path(named)) return InstallerWork{context.within(named)};
    // A version or a name may lead to any interpreter.
    if (!named.empty() || call.says({"--system"}) || context.variables.contains("UV_SYSTEM_PYTHON"))
      return InstallerWork{};
    append(targets, context.active_environment());
    return InstallerWork{targets};
  }

  bool is_quick() const override { return true; }

 private:
  std::string program(const Snapshot& snapshot) const {
    return can_run(snapshot) ? setup(snapshot).program : "uv";
  }
};

}  // namespace

const InstallerAdapter& uv_adapter() {
  static const UvAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
