// `gpuvigil service`.
#include <thread>
#include <tuple>

#include "change/recovery.hpp"
#include "change/stores.hpp"
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/control.hpp"
#include "cli/output.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"
#include "server/http.hpp"
#include "service/login.hpp"
#include "service/systemd.hpp"

namespace gpuvigil {

constexpr auto names(Starter) { return std::array{"systemd", "autostart", "run-key"}; }

namespace {

constexpr int quiet_port = 16006;

Result<LoginCommand> login_command(const Arguments& arguments) {
  std::string program = os::program_for_users();
  if (os::platform() == Platform::Windows) program = paths::join(paths::parent(program), "gpuvigilw.exe");
  if (!os::real_disk().is_file(program)) return Error{program + " is missing; install gpuvigil again"};
  LoginCommand login{{program, "run", "--at-login"}};
  for (const std::string& typed : arguments.environments) {
    const auto environment = named_environment(typed);
    if (!environment) return environment.error();
    append(login.command, {"--env", environment->path});
  }
  if (arguments.no_tray) login.command.emplace_back("--no-tray");
  if (arguments.assume_gpu) login.command.emplace_back("--assume-gpu");

  const StringMap variables = os::own_variables();
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}) {
    if (paths::is_absolute(value_of(variables, name))) login.variables[name] = variables.at(name);
  }
  if (!value_of(variables, "GPUVIGIL_HOME").empty())
    login.variables["GPUVIGIL_HOME"] = Folders::usual().config;
  return login;
}

/// An agent that is always there would always hold TensorBoard's port. Zero keeps the setting as it is.
int port_to_save(const Arguments& arguments, const Settings& settings) {
  if (arguments.port != 0 || settings.port != 0) return arguments.port;
  print("The dashboard takes port 6006, so `tensorboard --port 6006` fails while the agent runs.");
  if (os::input_is_terminal() && os::is_terminal(os::Stream::Output))
    return user_agrees("Move the dashboard to 16006 for good? [y/N]") ? quiet_port : 0;
  print("`gpuvigil service install --port 16006` moves it for good.");
  return 0;
}

/// Fails before a working agent is stopped for one that could not start.
Result<Done> settle_port(const Arguments& arguments, const Context& context) {
  const Folders& folders = context.folders;
  const int port = port_to_save(arguments, context.settings);
  if (const int wanted = port != 0 ? port : context.settings.port;
      wanted != 0 && wanted != agent_port(folders)) {
    if (const auto tried = try_port(wanted); !tried) return tried.error();
  }
  if (port == 0) return Done{};
  if (!os::real_disk().is_folder(folders.config)) std::ignore = os::make_private_folder(folders.config);
  return save_setting(folders.settings_file(), "port", std::to_string(port));
}

std::optional<int> awaited_port() {
  for (int tries = 0; tries < 500; ++tries) {
    if (const auto port = agent_port(Folders::locate())) return port;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return std::nullopt;
}

void print_entry(const LoginEntry& entry) {
  print("The agent starts at login, through " + entry.place + ".");
  if (const std::string line = command_in(entry.text); !line.empty()) print("  " + line, Style::Dim);
  if (!is_headless()) return;
  if (entry.starter == Starter::Systemd && !user_lingers()) {
    print("Lingering is off, so it stops when you log out. To have it run from boot: " +
              shell_line(Command{"loginctl", "enable-linger", os::current_user().name}),
          Style::Yellow);
  }
  if (entry.starter == Starter::Autostart) {
    print("That takes a login to a desktop, since no systemd of yours answers here.", Style::Yellow);
    print("If you came by su or sudo, log in directly and install again.");
    print("On a machine with no systemd, add the command above to your crontab, after `@reboot`.");
  }
}

void print_agent(std::optional<int> port) {
  print(port ? "It is running. Dashboard: " + dashboard_address(*port) : "It is not running.");
  if (port) print_tunnel(*port);
}

/// Under Wine, a link to a file that a running program has loaded cannot be deleted.
void remove_kept_files(const std::string& folder) {
  os::remove_tree(folder);
  if (os::real_disk().is_folder(folder))
    print("Some kept files could not be deleted. Once nothing uses them, delete " + folder, Style::Yellow);
}

/// All that the agent wrote, but for its history and what `fix --undo` needs.
void remove_traces(const Folders& folders) {
  const Progress progress("Deleting the kept files…");
  // Or Prometheus would go on saying that the agent has stopped.
  if (const auto settings = load_settings(folders.settings_file()); !settings) {
    print("If you have a metrics_file, delete it yourself: " + settings.error().message.str(), Style::Yellow);
  } else if (os::real_disk().is_file(settings->metrics_file)) {
    os::remove_tree(settings->metrics_file);
  }
  for (const std::string& path :
       {folders.cache, folders.prompt_news(), folders.lock_file(), folders.port_file(), folders.token_file(),
        folders.handovers(), folders.runs()})
    os::remove_tree(path);
  // With no agent to thin them, they would come to hold every file that an installer replaces.
  for (const StoreNote& note : store_notes(folders)) {
    if (os::is_own_folder(note.folder) && !paths::is_within(note.folder, folders.kept()))
      remove_kept_files(note.folder);
  }
  remove_kept_files(folders.kept());
  remove_change_locks(folders);
  for (const std::string& log : os::real_disk().glob(folders.state, "agent*.log")) os::remove_tree(log);
  os::remove_empty_folders(folders.cache, paths::parent(paths::parent(folders.cache)));
  os::remove_empty_folders(folders.config, paths::parent(folders.config));
}

}  // namespace

Exit install_service(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  const auto login = login_command(arguments);
  if (!login) return login.error();
  const auto entry = plan_login_entry(*login);
  if (!entry) return entry.error();
  if (const auto settled = settle_port(arguments, *context); !settled) return settled.error();
  if (const auto added = add_login_entry(*entry); !added) return added.error();
  print_entry(*entry);
  if (entry->starter == Starter::RunKey && login->variables.contains("GPUVIGIL_HOME"))
    print("At login it sees GPUVIGIL_HOME only if that is set in Windows' settings.", Style::Yellow);

  const auto stopped = stop_running_agent();
  if (!stopped) return stopped.error();
  if (*stopped) print("It takes the place of the one that was running.");
  if (const auto started = start_login_entry(*entry, *login); !started) return started.error();
  const std::optional<int> port = awaited_port();
  if (!port) return Error{"the agent has not started; `gpuvigil run` shows why"};
  print_agent(port);
  print("`gpuvigil service uninstall` takes this back.", Style::Dim);
  return 0;
}

Exit uninstall_service(const Arguments&) {
  const auto removed = remove_login_entries();
  if (!removed) return removed.error();
  for (const std::string& place : *removed) print("Removed the entry in " + place + ".");
  if (const auto left = current_login_entry()) {
    print("The agent still starts at login through " + left->place +
              ", which `service install` did not make." +
              (left->starter == Starter::Systemd ? " To end that: systemctl --user mask gpuvigil" : ""),
          Style::Yellow);
  } else {
    print("The agent does not start at login.");
  }
  const auto stopped = stop_running_agent();
  if (!stopped) return stopped.error();
  const Folders folders = Folders::usual();
  remove_traces(folders);
  print("It is not running. Your settings stay, and so do its history and the files for `fix --undo`, in " +
        folders.state + ".");
  return 0;
}

Exit show_service(const Arguments& arguments) {
  const std::optional<LoginEntry> entry = current_login_entry();
  const std::optional<int> port = agent_port(Folders::locate());
  if (arguments.json) {
    print_json(dump({{"schema", 1},
                     {"installed", entry.has_value()},
                     {"method", entry ? Json(name_of(entry->starter)) : Json()},
                     {"place", entry ? Json(entry->place) : Json()},
                     {"lingers", entry && entry->starter == Starter::Systemd ? Json(user_lingers()) : Json()},
                     {"running", port.has_value()},
                     {"dashboard", port ? Json(dashboard_address(*port)) : Json()}},
                    2));
    return 0;
  }
  if (entry) {
    print_entry(*entry);
    if (const std::string program = program_in(entry->text);
        !program.empty() && !os::real_disk().is_file(program))
      print("But " + program + " is gone. Run `gpuvigil service install` again.", Style::Yellow);
  } else {
    print("The agent does not start at login; `gpuvigil service install` has it do so.");
  }
  print_agent(port);
  return 0;
}

}  // namespace gpuvigil
