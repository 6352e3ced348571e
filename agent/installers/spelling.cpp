#include "installers/spelling.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "model/names.hpp"

namespace gpuvigil {
namespace {

using Spellings = std::vector<Spelling>;

Spellings programs(const std::vector<Command>& commands) {
  Spellings spellings;
  for (const Command& command : commands) spellings.push_back({command, shell_text(command)});
  return spellings;
}

Spellings posix_line(const std::string& line) { return {{{"sh", "-c", line}, {.posix = line}}}; }

/// One of cmd's own commands, which end a word at an equals sign and take a slash for an option.
Spellings cmd_builtin(const Strings& start, const Strings& files, const std::string& in_powershell) {
  Spelling spelling{{"cmd", "/c"}, {.powershell = in_powershell, .cmd = join(start, " ")}};
  append(spelling.command, start);
  append(spelling.command, files);
  for (const std::string& file : files) {
    const bool plain = file.find_first_of(" !\"#$%&'()+,/;=@[]^`{}~") == std::string::npos;
    spelling.text.cmd += " " + (plain ? file : "\"" + replace_all(file, "%", "\"^%\"") + "\"");
  }
  spelling.text.posix = shell_line(spelling.command, Shell::Posix);
  return {spelling};
}

std::string escaped(const std::string& text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(contains(special, {&c, 1}) ? "\\" : "").append(1, c);
  return result;
}

std::string line_for_fish(const EditVariable& action) {
  const std::string& name = action.variable;
  const std::string values = shell_line(action.values, Shell::Posix);
  switch (action.edit) {
    case VariableEdit::Prepend: return "set -gx --prepend " + name + " " + values;
    case VariableEdit::Append: return "set -gx --append " + name + " " + values;
    case VariableEdit::Drop: return "set -gx " + name + " (string match -v -- " + values + " $" + name + ")";
    default: return join(action.values, "").empty() ? "set -e " + name : "set -gx " + name + " " + values;
  }
}

std::string line_for_sh(const EditVariable& action) {
  const std::string& name = action.variable;
  const std::string value = escaped(join(action.values, ":"), "\\\"$`");
  const auto assigned = [&](const std::string& text) { return "export " + name + "=\"" + text + "\""; };
  switch (action.edit) {
    // An empty entry would mean the current folder, so the colon is only written beside a value.
    case VariableEdit::Prepend: return assigned(value + "${" + name + ":+:$" + name + "}");
    case VariableEdit::Append: return assigned("${" + name + ":+$" + name + ":}" + value);
    case VariableEdit::Drop:
      return assigned(R"x($(printf '%s\n' "$)x" + name + R"x(" | tr : '\n' | grep -vxF )x" +
                      shell_quote(action.values.front()) + " | paste -sd : -)");
    default: return value.empty() ? "unset " + name : assigned(value);
  }
}

/// A C shell expands a line's variables before it tests them, so one that may be unset is read by printenv.
std::string line_for_csh(const EditVariable& action) {
  const std::string& name = action.variable;
  const auto quoted = [](const std::string& text) { return replace_all(shell_quote(text), "!", "\\!"); };
  const std::string value = quoted(join(action.values, ":"));
  const std::string start = "setenv " + name + " ";
  const std::string old = "\"`printenv " + name;
  switch (action.edit) {
    case VariableEdit::Prepend: return start + value + old + " | sed 's/^./:&/'`\"";
    case VariableEdit::Append: return start + old + " | sed 's/..*/&:/'`\"" + value;
    // Between backquotes a C shell would give a meaning to the entry's characters, so sh is handed that part.
    case VariableEdit::Drop:
      return "setenv GPUVIGIL_EDIT " + quoted(line_for_sh(action) + "; printenv " + name) + "; " + start +
             "\"`printenv GPUVIGIL_EDIT | sh`\"; unsetenv GPUVIGIL_EDIT";
    default: return join(action.values, "").empty() ? "unsetenv " + name : start + value;
  }
}

std::string line_for(const EditVariable& action) {
  const std::string script = paths::name(action.place);
  if (script.ends_with(".fish")) return line_for_fish(action);
  return matches_any({"*.csh", "*.tcsh", "*cshrc*", ".login"}, script) ? line_for_csh(action)
                                                                       : line_for_sh(action);
}

Spellings edit_on_windows(const EditVariable& action) {
  const std::string& name = action.variable;
  const std::string value = join(action.values, ";");
  if (os::is_registry_key(action.place)) {
    const std::string scope = action.place.starts_with("HKEY_CURRENT_USER") ? "User" : "Machine";
    return programs({{"powershell", "-NoProfile", "-Command",
                      "[Environment]::SetEnvironmentVariable('" + name + "', " + powershell_string(value) +
                          ", '" + scope + "')"}});
  }
  const bool extends = action.edit == VariableEdit::Append;
  const std::string assignment = name + "=" + (extends ? "%" + name + "%;" : "") + value;
  const std::string right = extends ? " += " + powershell_string(";" + value)
                                    : " = " + (value.empty() ? "$null" : powershell_string(value));
  const std::string for_cmd = "set \"" + assignment + "\"";
  return {{{"cmd", "/c", "set", assignment}, {for_cmd, "$env:" + name + right, for_cmd}}};
}

Spellings edit_on_linux(const EditVariable& action, const Snapshot& snapshot) {
  if (action.is_environments_own()) {
    Command command = {snapshot.tools.self, "envs", "variable", snapshot.environment.path};
    if (action.edit != VariableEdit::Set) command.push_back("--" + name_of(action.edit));
    command.push_back(action.variable + "=" + join(action.values, ":"));
    return programs({command});
  }
  const std::string line = line_for(action);
  if (action.place.empty()) return posix_line(line);
  // The first newline ends a last line that was left open.
  return posix_line(R"(printf "\n%s\n" )" + shell_quote(line) + " >> " + shell_quote(action.place));
}

}  // namespace

std::vector<Spelling> spell(const Action& action, const Snapshot& snapshot) {
  const bool windows = snapshot.on_windows();
  const auto word = [](const std::string& text) { return shell_quote(text, Shell::PowerShell); };
  const Overloaded cases = {
      [&](const InstallPackages& it) { return programs(adapter_of(it.installer).install(snapshot, it)); },
      [&](const RemovePackages& it) { return programs(adapter_of(it.installer).remove(snapshot, it)); },
      [&](const CreateEnvironment& it) { return programs(adapter_of(it.installer).create(snapshot, it)); },
      [&](const MakeFolder& it) { return programs({{"mkdir", "-p", it.path}}); },
      [&](const LinkFiles& it) {
        std::string line = "ln -sf";
        for (const std::string& pattern : it.patterns)
          line += " " + shell_quote(paths::parent(pattern)) + "/" + paths::name(pattern);
        return posix_line(line + " " + shell_quote(it.folder + "/"));
      },
      [&](const LinkFile& it) {
        if (!windows) return programs({{"ln", "-sf", it.file, it.path}});
        return cmd_builtin({"copy", "/Y"}, {it.file, it.path},
                           "Copy-Item -LiteralPath " + word(it.file) + " -Destination " + word(it.path));
      },
      [&](const SetAside& it) {
        const std::string name = paths::name(it.new_path());
        return cmd_builtin({"ren"}, {it.path, name},
                           "Rename-Item -LiteralPath " + word(it.path) + " -NewName " + word(name));
      },
      [&](const RemoveFolder& it) {
        if (!windows) return programs({{"rm", "-r", it.path}});
        return cmd_builtin({"rmdir", "/S", "/Q"}, {it.path},
                           "Remove-Item -Recurse -Force -LiteralPath " + word(it.path));
      },
      [&](const EditVariable& it) { return windows ? edit_on_windows(it) : edit_on_linux(it, snapshot); },
      [&](const CorrectEntry& it) {
        const std::string script =
            "/" + it.variable + "/s:" + escaped(it.entry, "\\$.*[]^") + ":" + escaped(it.meant, "\\&") + ":";
        return programs({{"sed", "--follow-symlinks", "-i", script, it.script}});
      },
      [&](const EditDllPath& it) {
        Command command = {snapshot.tools.self, "path", it.edit == DllPathEdit::Add ? "add" : "remove"};
        append(command, it.folders);
        if (!it.environment.empty()) append(command, {"--env", it.environment});
        return programs({command});
      },
      [&](const ManualStep& it) { return programs({it.command}); }};
  return std::visit(cases, action);
}

void spell_out(Fix& fix, const Snapshot& snapshot) {
  std::vector<ShellText> lines;
  fix.commands.clear();
  for (const Action& action : fix.actions) {
    if (const auto* install = std::get_if<InstallPackages>(&action);
        install != nullptr && install->build.empty() && !install->installer.is_conda()) {
      for (const Requirement& each : install->wanted) {
        if (matches("==*+*", each.range)) add_once(fix.caveats, msg("caveat.own-index", {each.text()}));
      }
    }
    for (Spelling& each : spell(action, snapshot)) {
      fix.commands.push_back(std::move(each.command));
      lines.push_back(std::move(each.text));
    }
  }
  fix.text = chained(lines);
}

std::string appended_text(const EditVariable& action) { return "\n" + line_for(action) + "\n"; }

}  // namespace gpuvigil
