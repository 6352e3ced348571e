#include "inventory/terminal.hpp"

#include "inventory/registry_variables.hpp"
#include "inventory/shell.hpp"
#include "inventory/variables.hpp"
#include "model/paths.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_files = 128;
constexpr size_t largest_script = size_t{1} << 20;

Strings startup_files(os::Disk& disk, const os::User& user) {
  const std::string shell = paths::name(user.shell);
  std::string patterns = "/etc/profile /etc/profile.d/*.sh ~/.profile";
  if (contains(shell, "bash")) {
    patterns += " /etc/bash.bashrc /etc/bashrc ~/.bash_profile ~/.bash_login ~/.bashrc ~/.bashrc.d/*";
  } else if (contains(shell, "zsh")) {
    patterns +=
        " /etc/zsh/z* /etc/zshenv /etc/zprofile /etc/zshrc ~/.zshenv ~/.zprofile ~/.zshrc ~/.zlogin"
        " ~/.config/zsh/.zprofile ~/.config/zsh/.zshrc ~/.oh-my-zsh/custom/*.zsh";
  } else if (shell == "fish") {
    patterns =
        "/etc/fish/config.fish /etc/fish/conf.d/*.fish ~/.config/fish/config.fish"
        " ~/.config/fish/conf.d/*.fish ~/.config/fish/fish_variables";
  } else if (shell.ends_with("csh")) {
    patterns = "/etc/csh.cshrc ~/.tcshrc ~/.cshrc";
  }
  Strings files = {"/etc/environment"};
  for (const std::string& pattern : split(patterns, ' ')) {
    const std::string path = paths::expand_home(pattern, user.home);
    append(files, contains(pattern, "*") ? disk.glob(paths::parent(path), paths::name(path)) : Strings{path});
  }
  return files;
}

Command shell_command(const std::string& shell) {
  const std::string dump = variable_dump_command();
  // A login bash reads .profile and an interactive one .bashrc. A terminal on a desktop has had both.
  if (contains(paths::name(shell), "bash"))
    return {shell, "-l", "-c", R"(exec "$0" -i -c "$1")", shell, dump};
  if (shell.ends_with("csh")) return {shell, "-c", dump};
  return {shell, "-l", "-i", "-c", dump};
}

StringMap clean_start(os::Disk& disk, const std::string& shell) {
  StringMap start;
  for (const std::string& line : script_lines(disk.text("/etc/environment", largest_script))) {
    const std::string assignment = line.starts_with("export ") ? after(line, " ") : line;
    if (contains(assignment, "="))
      start[trim(before(assignment, "="))] = trim(after(assignment, "="), " \"'");
  }
  start["SHELL"] = shell;
  start["TERM"] = "dumb";
  start["TMUX"] = "1";  // Gets past the usual `exec tmux`.
  start["GPUVIGIL_SAMPLE"] = "1";
  // An interactive shell cuts its history file down to size as it starts. The sizes are for start-up
  // files that name a history file of their own.
  start["HISTFILE"] = "/dev/null";
  if (contains(paths::name(shell), "bash")) start["HISTSIZE"] = start["HISTFILESIZE"] = "-1";
  return start;
}

}  // namespace

Variables sample_terminal(os::Disk& disk, const os::User& user) {
  if (paths::is_windows(user.home)) return registry_variables(disk, with_basic_variables({}));
  // The start-up files are consulted before the shell runs, so that an edit in between is noticed.
  // Those that they source are consulted after it, since some are rewritten at every start.
  Strings files = startup_files(disk, user);
  for (const std::string& file : files) disk.stat(file);

  Variables variables;
  if (auto values = capture_variables(shell_command(user.shell), clean_start(disk, user.shell))) {
    variables.values = std::move(*values);
  } else {
    variables.doubt = values.error().message;
  }

  for (size_t i = 0; i < files.size() && i < most_files; ++i) {
    const Strings lines = script_lines(disk.text(files[i], largest_script));
    note_mentions(variables, files[i], lines);
    for (const std::string& line : lines) {
      for (const std::string& word : sourced_by(line)) {
        const std::string path = paths::expand_home(word, user.home);
        if (paths::is_absolute(path) && !contains(path, "$")) add_once(files, path);
      }
    }
  }
  return variables;
}

std::string main_startup_file(const os::User& user) {
  if (paths::is_windows(user.home)) return user_variables_key;
  const StringMap by_shell = {{"bash", ".bashrc"}, {"zsh", ".zshrc"}, {"fish", ".config/fish/config.fish"}};
  const std::string file = value_of(by_shell, paths::name(user.shell));
  return paths::join(user.home, file.empty() ? ".profile" : file);
}

Variables inherited_variables() { return {.values = relevant_variables(os::own_variables())}; }

}  // namespace gpuvigil
