#include "inventory/activation.hpp"

#include "inventory/shell.hpp"
#include "inventory/variables.hpp"
#include "model/json.hpp"
#include "model/messages.hpp"

namespace gpuvigil {
namespace {

std::string marker_variable(const Environment& environment) {
  return environment.kind == EnvironmentKind::Conda ? "CONDA_PREFIX" : "VIRTUAL_ENV";
}

/// PATH and PYTHONHOME do not count: every venv's script mentions them.
bool may_affect_loading(const std::string& line) {
  return !sourced_by(line).empty() || contains(line, "module load") ||
         std::ranges::any_of(loading_variables(), [&](const std::string& name) {
           return name != "PATH" && name != "PYTHONHOME" && contains(line, name);
         });
}

StringMap conda_constants(os::Disk& disk, const std::string& prefix) {
  StringMap constants;
  const auto add = [&](const Json& object) {
    for (const auto& [name, value] : object.items()) {
      if (value.is_string() && value != "***unset***") constants[name] = value.get<std::string>();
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

  Strings scripts;
  if (environment.kind == EnvironmentKind::Conda) {
    if (!active.empty()) scripts = disk.glob(active + "/etc/conda/deactivate.d", "*.sh");
    append(scripts, disk.glob(environment.prefix + "/etc/conda/activate.d", "*.sh"));
    activation.constants = conda_constants(disk, environment.prefix);
  } else if (environment.kind == EnvironmentKind::Venv) {
    scripts = {environment.prefix + "/bin/activate", environment.prefix + "/bin/postactivate"};
    std::erase_if(scripts, [&](const std::string& script) { return !disk.is_file(script); });
  }

  Variables mentions;
  std::string content = dump(activation.constants);
  for (const std::string& script : scripts) {
    const Strings lines = script_lines(disk.text(script));
    if (std::ranges::any_of(lines, may_affect_loading)) activation.scripts = scripts;
    note_mentions(mentions, script, lines);
    content += script + join(lines, "\n");
  }
  activation.set_in = std::move(mentions.set_in);
  activation.digest = digest(content);
  return activation;
}

Variables activate(const Activation& activation, const Environment& environment, Variables terminal,
                   bool may_run) {
  Variables variables = std::move(terminal);
  for (const auto& [name, value] : activation.constants) variables.values[name] = value;
  for (const auto& [name, files] : activation.set_in)
    variables.set_in[name].insert(files.begin(), files.end());
  if (activation.scripts.empty()) return variables;
  if (!may_run) {
    variables.doubt = say("activation.not-run");
    return variables;
  }

  StringMap start = with_basic_variables(variables.values);
  start[marker_variable(environment)] = environment.prefix;
  start["PATH"] = environment.prefix + "/bin:" + start["PATH"];
  std::string script;
  for (const std::string& file : activation.scripts) script += ". " + shell_quote(file) + "\n";
  const std::string bash = os::real_disk().find_program("bash", "/bin:/usr/bin");
  auto values =
      capture_variables({bash.empty() ? "/bin/sh" : bash, "-c", script + variable_dump_command()}, start);
  if (!values) {
    variables.doubt = say("activation.failed", {values.error().message});
    return variables;
  }
  // What every activation does is left out, so that adding a first script shows only its own effect.
  for (const std::string& usual : {std::string("PATH"), marker_variable(environment)}) {
    values->erase(usual);
    if (variables.values.contains(usual)) (*values)[usual] = variables.values[usual];
  }
  variables.values = std::move(*values);
  return variables;
}

std::string activation_file(os::Disk& disk, const Environment& environment) {
  if (environment.kind == EnvironmentKind::Conda) {
    return environment.prefix + "/etc/conda/activate.d/gpuvigil-libraries.sh";
  }
  const std::string script = environment.prefix + "/bin/activate";
  return environment.kind == EnvironmentKind::Venv && disk.is_file(script) ? script : "";
}

}  // namespace gpuvigil
