// conda, mamba and micromamba.
#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "installers/conda_records.hpp"
#include "installers/wheel_options.hpp"

namespace gpuvigil {
namespace {

/// "conda" for conda, conda.exe and conda-script.py alike.
std::string tool_name(const std::string& path) {
  return before(before(lower(paths::name(path)), "."), "-script");
}

/// The tool that last changed the environment if it can be found, else any of its kind.
std::string find_conda(os::Disk& disk, const std::string& last_tool, const StringMap& variables,
                       const std::string& search_path) {
  Strings names = {"conda", "mamba", "micromamba"};
  if (has(names, tool_name(last_tool))) {
    names.insert(names.begin(), tool_name(last_tool));
    if (std::string program = disk.find_program(names[0], paths::parent(last_tool)); !program.empty())
      return program;
  }
  for (const std::string& name : names) {
    for (const char* variable : {"CONDA_EXE", "MAMBA_EXE"}) {
      std::string program = value_of(variables, variable);
      if (tool_name(program) == name && disk.stat(program).executable()) return program;
    }
    if (std::string program = disk.find_program(name, search_path); !program.empty()) return program;
  }
  return last_tool.empty() ? "" : names.front();
}

const Strings conda_settings_files = {".condarc", ".conda/.condarc", ".config/conda/.condarc", ".mambarc"};

/// The YAML list under `envs_dirs`, on one line or on several.
Strings envs_dirs(const std::string& condarc) {
  Strings folders;
  bool inside = false;
  for (const std::string& raw : lines_of(condarc)) {
    const std::string line = trim(before(raw, " #"));
    if (line.starts_with('#')) continue;
    if (!line.starts_with('-')) inside = trim(before(line, ":")) == "envs_dirs";
    if (!inside) continue;
    append(folders, line.starts_with('-') ? Strings{line.substr(1)} : split(after(line, ":"), ','));
  }
  for (std::string& folder : folders) folder = trim(folder, " \t\"'[]");
  return folders;
}

/// Where a distribution of conda may have been installed.
Strings conda_roots(const UserPlaces& user) {
  Strings roots = {user.variable("MAMBA_ROOT_PREFIX", "~/.local/share/mamba"), "/opt/conda",
                   paths::parent(paths::parent(user.variable("CONDA_EXE")))};
  Strings parents = {user.home, "/opt", "/usr/local", "/usr/share"};
  if (user.on_windows()) {
    parents = {user.home, user.variable("LOCALAPPDATA"), user.variable("PROGRAMDATA"),
               paths::parent(user.variable("SYSTEMROOT"))};
    roots[1] = paths::join(user.variable("APPDATA"), "mamba");
  }
  for (const std::string& parent : parents) {
    for (const char* name : {"anaconda3", "miniconda3", "miniforge3", "mambaforge", "micromamba"})
      roots.push_back(paths::join(parent, name));
  }
  return roots;
}

class CondaAdapter final : public InstallerAdapter {
 public:
  CondaAdapter()
      : InstallerAdapter(PackageFormat::Conda, "conda", {"conda", "conda-env", "mamba", "micromamba"}) {}

  Strings environments(const UserPlaces& user) const override {
    Strings found = lines_of(user.disk.text(user.home + "/.conda/environments.txt"));
    found.push_back(user.variable("CONDA_PREFIX"));
    Strings parents = {user.home + "/.conda/envs"};
    if (user.on_windows()) parents.push_back(paths::join(user.variable("LOCALAPPDATA"), "conda/conda/envs"));
    for (const char* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"})
      append(parents, paths::split_list(user.variable(name)));
    for (const std::string& file : conda_settings_files) {
      for (const std::string& folder : envs_dirs(user.disk.text(paths::join(user.home, file))))
        parents.push_back(paths::expand_home(folder, user.home));
    }
    for (const std::string& root : conda_roots(user)) {
      if (!paths::is_absolute(root) || !user.disk.is_folder(root)) continue;
      found.push_back(root);
      parents.push_back(root + "/envs");
    }
    append(found, user.children(parents));
    return found;
  }

  Strings variables() const override {
    return {"CONDA_PREFIX",    "CONDA_EXE", "CONDA_ENVS_PATH",
            "CONDA_ENVS_DIRS", "MAMBA_EXE", "MAMBA_ROOT_PREFIX"};
  }

  std::optional<InstallerSetup> find(const Surroundings& here) const override {
    const std::string& prefix = here.snapshot.environment.prefix;
    const CondaHistory history = parse_conda_history(here.disk.text(prefix + "/conda-meta/history"));
    InstallerSetup found{
        find_conda(here.disk, history.last_tool, here.snapshot.variables.values, here.search_path)};
    // The user's own settings may name conda-forge at a mirror, which an option would override.
    Strings lines = here.settings_in(conda_settings_files);
    append(lines, here.settings_in({prefix + "/.condarc"}));
    if (std::ranges::any_of(
            lines, [](const std::string& line) { return line[0] == '-' && contains(line, "conda-forge"); })) {
      found.settings["conda-forge"] = "configured";
    } else if (history.conda_forge) {
      found.settings["conda-forge"] = "used";
    }
    return found;
  }

  bool creates(const Snapshot& snapshot, const std::string& python_version) const override {
    return can_run(snapshot) || python_version.empty();
  }

  std::vector<Command> install(const Snapshot& snapshot, const InstallPackages& action) const override {
    const bool upgrade = action.how == Install::Upgrade;
    Command command = start(snapshot, upgrade ? "update" : "install", snapshot.environment.prefix);
    if (!upgrade && value_of(setup(snapshot).settings, "conda-forge") == "used")
      append(command, {"--channel", "conda-forge"});
    if (action.how == Install::Again) command.emplace_back("--no-deps");
    Strings specifications;
    bool all_on_record = true;
    for (const Requirement& each : in_condas_terms(snapshot, action.wanted)) {
      specifications.push_back((each.channel.empty() ? "" : each.channel + "::") + each.text());
      const Package* record = snapshot.conda_package(each.name);
      all_on_record = all_on_record && (record == nullptr || each.range == "==" + record->version ||
                                        each.range == "=" + record->version + "=" + record->build);
    }
    std::vector<Command> commands;
    // micromamba's --force-reinstall takes the version that is on record, whichever is asked for.
    if (action.how != Install::Again || !all_on_record) commands.push_back(command);
    command.emplace_back("--force-reinstall");
    if (action.how == Install::Again) commands.push_back(command);
    for (Command& each : commands) append(each, specifications);
    return commands;
  }

  std::vector<Command> remove(const Snapshot& snapshot, const RemovePackages& action) const override {
    Command command = start(snapshot, "remove", snapshot.environment.prefix);
    append(command, action.names);
    if (action.keep_dependants) command.emplace_back("--force");
    return {command};
  }

  std::vector<Command> create(const Snapshot& snapshot, const CreateEnvironment& action) const override {
    Command command = start(snapshot, "create", action.prefix);
    if (!action.python_version.empty()) append(command, {"python=" + action.python_version, "pip"});
    if (value_of(setup(snapshot).settings, "conda-forge") != "configured")
      append(command, {"--channel", "conda-forge"});
    for (const Requirement& each : action.wanted) command.push_back(each.text());
    return {command};
  }

  Strings install_words() const override { return {"conda", "install"}; }

  Command pass_on(const Snapshot& snapshot, const Strings& words) const override {
    if (!has(programs(), words[0]) ||
        !starts_with_verb(words, {words[0]}, {"install", "update", "remove", "uninstall"}) ||
        snapshot.environment.kind != EnvironmentKind::Conda)
      return {};
    Command command = start(snapshot, words[1], snapshot.environment.prefix);
    if (words[1] == "install" && value_of(setup(snapshot).settings, "conda-forge") == "used")
      return followed_by(followed_by(command, words, 2), {"--channel", "conda-forge"}, 0);
    return followed_by(command, words, 2);
  }

  void aim_at_stage(const Snapshot& /*staged*/, const std::string& /*project*/,
                    StringMap& variables) const override {
    variables["CONDA_REGISTER_ENVS"] = variables["MAMBA_REGISTER_ENVS"] = "false";
  }

  std::optional<Pinning> pinning(const Snapshot& snapshot) const override {
    return Pinning{paths::join(snapshot.environment.prefix, "conda-meta/pinned")};
  }

  std::string exported(const Snapshot& snapshot) const override {
    const auto item = [](const std::string& indent, const std::string& text) {
      return indent + "- '" + replace_all(text, "'", "''") + "'\n";
    };
    std::string text = "# conda env create --name NAME --file environment.yml\nchannels:\n";
    for (const std::string& channel : channels_of(snapshot)) text += item("  ", channel);
    text += "dependencies:\n";
    for (const Package& record : snapshot.conda_packages)
      text += item("  ", join({record.name, record.version, record.build}, "="));
    const Strings wheels = requirement_lines(snapshot);
    if (!wheels.empty()) text += "  - pip:\n";
    for (const std::string& line : wheels) text += item("      ", line);
    return text;
  }

  std::optional<InstallerWork> work_of(const Invocation& call, const ProcessContext& context) const override {
    if (!call.changes_packages()) return std::nullopt;
    const std::string name = call.option({"-n", "--name"});
    if (name == "base") return InstallerWork{};
    if (!name.empty()) return InstallerWork{{"*/" + name + "/*", "*/" + lower(name) + "/*"}};
    // `conda env` takes the name from a file.
    const std::string prefix = call.option({"-p", "--prefix"});
    const bool in_active = prefix.empty() && !call.says({"env", "create"}) && call.tool != "conda-env";
    return InstallerWork{context.within(in_active ? value_of(context.variables, "CONDA_PREFIX") : prefix)};
  }

 private:
  Command start(const Snapshot& snapshot, const std::string& verb, const std::string& prefix) const {
    return {can_run(snapshot) ? setup(snapshot).program : "conda", verb, "--yes", "--prefix", prefix};
  }
};

}  // namespace

const InstallerAdapter& conda_adapter() {
  static const CondaAdapter adapter;
  return adapter;
}

}  // namespace gpuvigil
