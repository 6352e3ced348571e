// Guessing wrongly that an installer works elsewhere only costs time: the change is then treated as
// made by nobody, which waits longer. Not knowing where it works makes every environment wait for it.
#include "watch/installers.hpp"

#include "model/paths.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

/// The last part of a path of either system, relative or not, as Linux would call that program.
std::string program_name(const std::string& path) {
  const std::string name = lower(path.substr(path.find_last_of("/\\") + 1));
  return before(before(name, ".exe"), "-script.py");
}

bool is_path(const std::string& word) { return word.find_first_of("/\\") != std::string::npos; }

/// A command line, with `python -m pip` and `python /bin/pip3` both read as the tool "pip".
struct Invocation {
  std::string interpreter;
  std::string tool;
  Strings arguments;

  explicit Invocation(const Command& command) {
    auto word = command.begin();
    if (program_name(*word).starts_with("python")) {
      interpreter = *word++;
      while (word != command.end() && word->starts_with('-') && !word->starts_with("-m") && *word != "-c")
        ++word;
      if (word != command.end() && *word == "-m") ++word;
    }
    if (word == command.end()) return;
    const std::string program = program_name(*word) == "__main__.py" ? paths::parent(*word) : *word;
    tool = program_name(program.starts_with("-m") ? program.substr(2) : program);
    if (tool == "__pip-runner__.py" || trim(tool, "0123456789.") == "pip") tool = "pip";
    arguments.assign(word + 1, command.end());
  }

  bool says(const Strings& words) const {
    return std::ranges::any_of(words, [this](const std::string& word) { return has(arguments, word); });
  }

  std::string option(const Strings& names) const {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!has(names, before(arguments[i], "="))) continue;
      return contains(arguments[i], "=") || i + 1 == arguments.size() ? after(arguments[i], "=")
                                                                      : arguments[i + 1];
    }
    return {};
  }
};

/// The patterns for a prefix, or for the prefix of an interpreter.
Strings within(const std::string& path, const ProcessContext& context) {
  if (path.empty()) return {};
  std::string full = paths::join(context.folder, path);
  if (!os::real_disk().is_folder(full) && program_name(full).starts_with("python")) {
    full = paths::parent(full);
    if (has(Strings{"bin", "scripts"}, program_name(full))) full = paths::parent(full);
  }
  const std::string real = os::real_disk().real_path(full);
  if (!paths::is_absolute(full)) return {};
  return {paths::folded(real.empty() ? paths::tidy(full) : real) + "/*"};
}

Strings pip_targets(const Invocation& pip, const ProcessContext& context) {
  if (const std::string path = pip.option({"--python", "--target", "-t", "--prefix", "--root"});
      !path.empty()) {
    return within(path, context);
  }
  const std::string python =
      is_path(pip.interpreter)
          ? pip.interpreter
          : os::real_disk().find_program(pip.interpreter, value_of(context.variables, "PATH"));
  Strings targets = within(python, context);
  if (targets.empty()) return targets;
  const std::string prefix = paths::parent(targets[0]);
  if (os::real_disk().is_file(prefix + "/pyvenv.cfg")) return targets;
  // Outside a venv, the interpreter may be a link to anywhere, and it may write to the user's site.
  if (!os::real_disk().is_folder(prefix + "/conda-meta")) {
    const std::string real = os::real_disk().real_path(paths::join(context.folder, python));
    if (!os::real_disk().is_file(real)) return {};
    targets = within(real, context);
  }
  append(targets, {"*/.local/*", "*/appdata/roaming/*"});
  return targets;
}

Strings uv_targets(const Invocation& uv, const ProcessContext& context) {
  if (!uv.says({"pip"})) return {};
  const std::string named = uv.option({"--python", "-p", "--target", "--prefix"});
  if (is_path(named)) return within(named, context);
  if (!named.empty() || uv.says({"--system"})) return {};
  return within(value_of(context.variables, "VIRTUAL_ENV"), context);
}

Strings conda_targets(const Invocation& conda, const ProcessContext& context) {
  if (const std::string name = conda.option({"-n", "--name"}); !name.empty()) {
    return name == "base" ? Strings() : Strings{"*/" + name + "/*", "*/" + lower(name) + "/*"};
  }
  return within(conda.option({"-p", "--prefix"}), context);
}

/// Whether the arguments of a program are worth asking for, where that is a step of its own.
bool may_install(const std::string& program) {
  return std::ranges::any_of(split("python pip uv conda mamba micromamba pixi poetry pdm", ' '),
                             [&](const std::string& start) { return program.starts_with(start); });
}

}  // namespace

bool RunningInstaller::may_change(const std::string& folder) const {
  return targets.empty() || std::ranges::any_of(targets, [&](const std::string& pattern) {
           return matches(pattern, paths::folded(folder) + "/");
         });
}

std::optional<RunningInstaller> as_installer(const os::ProcessInfo& process,
                                             const std::function<ProcessContext()>& context) {
  if (process.command.empty()) return std::nullopt;
  const Invocation call(process.command);
  const auto is = [&](const char* tools) { return has(split(tools, ' '), call.tool); };
  const bool installs =
      call.says({"install", "uninstall", "remove", "update", "upgrade", "create", "sync", "add", "develop"});
  RunningInstaller installer{.id = process.id,
                             .until_child = is("uv uvx pixi") && call.says({"run", "shell"})};
  if (installer.until_child) return installer;
  // `conda run train.py install`, say. What it starts is seen by itself.
  if (call.says({"run"}) && call.arguments.front() == "run") return std::nullopt;
  if (is("pip") && installs) {
    installer.targets = pip_targets(call, context());
  } else if (is("uv") && (installs || call.says({"venv"}))) {
    installer.targets = uv_targets(call, context());
  } else if (is("conda conda-env mamba micromamba") && installs) {
    installer.targets = conda_targets(call, context());
  } else if (is("dpkg apt apt-get rpm dnf yum zypper pacman ldconfig ldconfig.real nvidia-installer "
                "cuda-installer")) {
    installer.targets = {"/usr/*", "/etc/*", "/opt/*", "/lib*"};
  } else if (is("setup")) {  // NVIDIA's for Windows, among others.
    installer.targets = {"*:/program files*", "*:/windows/*"};
  } else if (!is("venv virtualenv ensurepip pip-sync") &&
             !(is("poetry pipenv pdm pixi pipx setup.py") && installs)) {
    return std::nullopt;
  }
  return installer;
}

std::vector<RunningInstaller> running_installers() {
  std::vector<RunningInstaller> found;
  const std::vector<os::ProcessInfo> all = os::processes();
  for (os::ProcessInfo process : all) {
    if (process.command.size() == 1 && may_install(program_name(process.command[0])))
      process = os::process(process.id).value_or(process);
    auto installer = as_installer(
        process, [&] { return ProcessContext{os::variables_of(process.id), os::folder_of(process.id)}; });
    const auto is_child = [&](const os::ProcessInfo& other) { return other.parent == process.id; };
    if (installer && !(installer->until_child && std::ranges::any_of(all, is_child)))
      found.push_back(std::move(*installer));
  }
  return found;
}

}  // namespace gpuvigil
