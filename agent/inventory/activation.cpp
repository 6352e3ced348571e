#include "inventory/activation.hpp"

#include "base/paths.hpp"
#include "inventory/powershell_activation.hpp"
#include "inventory/shell.hpp"
#include "inventory/variables.hpp"
#include "inventory/windows_environment.hpp"
#include "messages/messages.hpp"
#include "model/json.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

std::string marker_variable(const Environment& environment) {
  return environment.kind == EnvironmentKind::Conda ? "CONDA_PREFIX" : "VIRTUAL_ENV";
}

/// PYTHONHOME does not count, since every venv's script mentions it. PATH counts only on Windows, and
/// not in the lines that venv itself writes.
bool may_affect_loading(const std::string& line, Platform platform) {
  if (platform == Platform::Windows) {
    const std::string plain = replace_all(upper(line), "\"", "");
    const bool usual = contains(plain, "%_OLD_VIRTUAL") || contains(plain, "=%VIRTUAL_ENV%\\SCRIPTS;%PATH%");
    if ((contains(plain, "SET PATH=") && !usual) || contains(plain, "CALL ")) return true;
  } else if (!sourced_by(line).empty() || contains(line, "module load")) {
    return true;
  }
  return std::ranges::any_of(loading_variables(), [&](const std::string& name) {
    return name != "PATH" && name != "PYTHONHOME" && contains(line, name);
  });
}

/// PATH without the folders of the environment that was active, and with this one's in front.
std::string switched_path(const Environment& environment, const StringMap& variables) {
  const Strings own = activation_folders(environment.prefix, environment.kind);
  Strings replaced = own;
  if (const std::string active = value_of(variables, marker_variable(environment)); !active.empty()) {
    append(replaced, activation_folders(active, environment.kind));
  }
  Strings path = own;
  for (const std::string& entry : split(value_of(variables, "PATH"), ';')) {
    if (!paths::among(replaced, entry)) path.push_back(entry);
  }
  return join(path, ";");
}

os::Exit run_batch_files(const Strings& scripts, StringMap start) {
  // The line travels in a variable, since cmd does not read quotes on its command line as programs do.
  std::string& line = start["GPUVIGIL_ACTIVATE"];
  for (const std::string& file : scripts) line += "\"" + file + "\" & call ";
  line += "\"" + os::own_program() + "\" internal variables";
  return run_shell(
      {paths::join(start["SYSTEMROOT"], "System32/cmd.exe"), "/d", "/c", "call", "%GPUVIGIL_ACTIVATE%"},
      start);
}

os::Exit run_shell_scripts(const Strings& scripts, StringMap start, const std::string& prefix) {
  start["PATH"] = prefix + "/bin:" + start["PATH"];
  std::string script;
  for (const std::string& file : scripts) script += ". " + shell_quote(file) + "\n";
  const std::string bash = os::real_disk().find_program("bash", "/bin:/usr/bin");
  return run_shell({bash.empty() ? "/bin/sh" : bash, "-xc", script + variable_dump_command()}, start,
                   Tracing::On);
}

StringMap conda_constants(os::Disk& disk, const std::string& prefix) {
  StringMap constants;
  const auto add = [&](const Json& object) {
    for (const auto& [name, value] : object.items()) {
      if (value.is_string() && value != "***unset***")
        constants[paths::is_windows(prefix) ? upper(name) : name] = value.get<std::string>();
    }
  };
  for (const std::string& file : disk.glob(prefix + "/etc/conda/env_vars.d", "*.json")) {
    add(parse_object(disk.text(file)));
  }
  add(parse_object(disk.text(prefix + "/conda-meta/state")).value("env_vars", Json::object()));
  return relevant_variables(constants);
}

}  // namespace

Activation plan_activation(os::Disk& disk, const Environment& environment, const Variables& terminal) {
  Activation activation;
  const std::string active = value_of(terminal.values, marker_variable(environment));
  if (!active.empty() && disk.real_path(active) == environment.prefix) return activation;

  const Platform platform = paths::platform_of(environment.prefix);
  const bool windows = platform == Platform::Windows;
  Strings scripts;
  if (environment.kind == EnvironmentKind::Conda) {
    const char* pattern = windows ? "*.bat" : "*.sh";
    if (!active.empty()) scripts = disk.glob(active + "/etc/conda/deactivate.d", pattern);
    append(scripts, disk.glob(environment.prefix + "/etc/conda/activate.d", pattern));
    activation.constants = conda_constants(disk, environment.prefix);
  } else if (environment.kind == EnvironmentKind::Venv) {
    scripts = {environment.prefix + "/bin/activate", environment.prefix + "/bin/postactivate"};
    if (windows) scripts = {paths::join(environment.prefix, "Scripts/activate.bat")};
    std::erase_if(scripts, [&](const std::string& script) { return !disk.is_file(script); });
  }

  Variables mentions;
  std::string content = dump(activation.constants);
  for (const std::string& script : scripts) {
    const Strings lines = script_lines(disk.text(script));
    if (std::ranges::any_of(lines,
                            [&](const std::string& line) { return may_affect_loading(line, platform); }))
      activation.scripts = scripts;
    note_mentions(mentions, script, lines);
    content += script + join(lines, "\n");
  }
  if (windows && environment.kind == EnvironmentKind::Venv) {
    activation.powershell_script = paths::join(environment.prefix, "Scripts/Activate.ps1");
    activation.powershell_lines = added_assignments(disk.text(activation.powershell_script));
    note_mentions(mentions, activation.powershell_script, activation.powershell_lines);
    content += join(activation.powershell_lines, "\n");
  }
  activation.set_in = std::move(mentions.set_in);
  activation.digest = digest(content);
  return activation;
}

Activated activate(const Activation& activation, const Environment& environment, Variables terminal,
                   bool may_run) {
  Variables variables = std::move(terminal);
  const bool windows = paths::is_windows(environment.prefix);
  const bool active =
      paths::same(value_of(variables.values, marker_variable(environment)), environment.prefix);
  if (windows && !active) variables.values["PATH"] = switched_path(environment, variables.values);
  for (const auto& [name, value] : activation.constants) variables.values[name] = value;
  for (const auto& [name, files] : activation.set_in)
    variables.set_in[name].insert(files.begin(), files.end());
  for (const std::string& line : activation.powershell_lines) {
    if (!assign_as_powershell(line, paths::parent(activation.powershell_script), variables.values))
      variables.doubt = msg("activation.powershell", {activation.powershell_script, line});
  }
  if (activation.scripts.empty()) return {variables};
  if (!may_run) {
    variables.doubt = msg("activation.not-run");
    return {variables};
  }

  StringMap start = with_basic_variables(variables.values);
  start[marker_variable(environment)] = environment.prefix;
  const os::Exit exit = windows ? run_batch_files(activation.scripts, start)
                                : run_shell_scripts(activation.scripts, start, environment.prefix);
  Strings sourced = windows ? Strings() : read_trace(exit.output, shell_folder()).sourced;
  std::erase_if(sourced, [&](const std::string& file) { return has(activation.scripts, file); });
  auto values = variables_in(exit, windows ? "cmd" : "bash");
  if (!values) {
    variables.doubt = msg("activation.failed", {values.error().message});
    return {variables, sourced};
  }
  // What every activation does is left out, so that adding a first script shows only its own effect.
  for (const std::string& usual : {std::string("PATH"), marker_variable(environment)}) {
    if (windows && usual == "PATH") continue;
    values->erase(usual);
    if (variables.values.contains(usual)) (*values)[usual] = variables.values[usual];
  }
  variables.values = std::move(*values);
  return {variables, sourced};
}

}  // namespace gpuvigil
