#include "cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <sstream>

#include "app/storage.hpp"
#include "change/recovery.hpp"
#include "cli/context.hpp"
#include "cli/help.hpp"
#include "cli/output.hpp"
#include "model/names.hpp"
#include "os/console.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

class Parser {
 public:
  explicit Parser(Face face) {
    arguments_.windowed = face == Face::Windowed;
    app_.set_version_flag("--version", "gpuvigil " GPUVIGIL_VERSION);
    app_.require_subcommand(0, 1);
    use_plain_help(app_);
    add_checking_commands();
    add_changing_commands();
    add_mending_commands();
    add_agent_commands();
    add_service_commands();
    add_history_commands();
    add_environment_commands();
    add_host_commands();
    if (os::platform() == Platform::Windows) add_path_commands();
    add_examples(app_);
  }

  Exit run(const Strings& words) {
    try {
      app_.parse(Strings(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
      if (arguments_.windowed && error.get_exit_code() != 0) return Error{error.what()};
      std::ostringstream text;
      const bool fine = app_.exit(error, text, text) == 0;
      os::write_text(fine ? os::Stream::Output : os::Stream::Error,
                     text.str() + (fine ? "" : suggestion_for(app_)));
      return fine ? 0 : bad_usage;
    }
    set_manner(arguments_.json ? Reader::Program : Reader::Person,
               arguments_.verbose ? Detail::Everything : Detail::Brief);
    if (arguments_.json && arguments_.apply && !arguments_.yes)
      return Error{"--json with --apply requires --yes"};
    Storage::upgrade();
    // The agent changes no environment, and an undo has to see for itself what was interrupted.
    if (!words.empty() && !has(Strings{"run", "prompt", "service", "relay", "completion"}, words[0]) &&
        !arguments_.undo) {
      for (const Message& line : recover_if_needed(Folders::locate()).told)
        os::write_text(os::Stream::Error, printable(line.str()) + "\n");
    }
    // A command is declared before its own subcommands, so the last one that was named is meant.
    for (auto each = commands_.rbegin(); each != commands_.rend(); ++each) {
      if (!each->first->parsed()) continue;
      const auto expanded = expand_short_names(*each->first);
      return expanded ? each->second(arguments_) : expanded.error();
    }
    os::write_text(os::Stream::Error, app_.help());
    return bad_usage;
  }

  /// What may come after these words, for a shell.
  Strings words_after(const Strings& typed, bool options) const {
    const CLI::App* command = &app_;
    for (const std::string& word : typed) {
      for (const CLI::App* each :
           command->get_subcommands([&](const CLI::App* app) { return app->check_name(word); }))
        command = each;
    }
    Strings words;
    for (const CLI::App* each : command->get_subcommands({})) words.push_back(each->get_name());
    for (const CLI::Option* option : command->get_options()) {
      if (options && !option->get_lnames().empty()) words.push_back("--" + option->get_lnames().front());
    }
    const bool wants_environment =
        !typed.empty() && (typed.back() == "--env" || (typed.back() == command->get_name() &&
                                                       command->get_option_no_throw("PATH") != nullptr));
    for (const std::string& path : wants_environment ? watched_environments() : Strings())
      words.push_back(display_name(path));
    return has(typed, "--") ? Strings() : words;
  }

 private:
  using Handler = Exit (*)(const Arguments&);

  Result<Done> expand_short_names(const CLI::App& command) {
    std::vector<std::string*> names;
    for (std::string& each : arguments_.environments) names.push_back(&each);
    if (command.get_option_no_throw("PATH") != nullptr && !arguments_.folder)
      names.push_back(&arguments_.operand);
    for (std::string* name : names) {
      const auto path = expand_short_name(*name);
      if (!path) return path.error();
      *name = *path;
    }
    return Done{};
  }

  CLI::App* add(CLI::App& parent, const char* name, const char* description, Handler handler) {
    return commands_.emplace_back(parent.add_subcommand(name, description), handler).first;
  }

  void with_environments(CLI::App* command, const char* description) {
    command->add_option("--env", arguments_.environments, description)
        ->type_name("PATH")
        ->allow_extra_args(false);
  }
  CLI::Option* with_json(CLI::App* command) {
    return command->add_flag("--json", arguments_.json, "Print JSON");
  }
  void with_verbose(CLI::App* command) {
    command->add_flag("-v,--verbose", arguments_.verbose, "Show the evidence, and all else that is left out");
  }
  void with_depth(CLI::App* command) {
    command
        ->add_option("--depth", arguments_.depth,
                     "read: files only; load: also load the libraries (default); run: also try the imports, "
                     "the test command and the GPU")
        ->check(CLI::IsMember({"read", "load", "run"}));
  }
  void with_assume_gpu(CLI::App* command) {
    command->add_flag("--assume-gpu", arguments_.assume_gpu,
                      "Judge as if there were a GPU (login nodes, image builds)");
  }

  void add_agent_commands() {
    CLI::App* run = add(
        app_, "run", "Start the agent, which watches your environments and serves the dashboard", run_agent);
    run->add_option("--port", arguments_.port, "The dashboard's port (default: 6006, or the next free one)")
        ->check(CLI::Range(1, 65535));
    with_environments(run, "Watch only this environment, by its path or short name; repeatable");
    run->add_flag("--no-tray", arguments_.no_tray, "Show no tray icon");
    run->add_flag("--inherit-variables", arguments_.inherit_variables,
                  "Use this process's variables, not a new terminal's");
    with_assume_gpu(run);
    CLI::Option* open = run->add_flag("--open", arguments_.open, "Open the dashboard in a browser");
    run->add_flag("--at-login", arguments_.at_login, "If an agent is running already, do nothing")
        ->excludes(open);

    CLI::App* status = add(app_, "status", "Show what the agent last found", show_status);
    with_environments(status,
                      "Only this environment (with --wait, the default is the active one or the project's)");
    with_assume_gpu(status);
    status->get_option("--assume-gpu")
        ->needs(status->add_flag(
            "--wait", arguments_.wait,
            "Say whether an install has broken anything, once that is known. Exits 1 if so, 2 if it "
            "cannot tell. Needs no agent"));
    with_json(status);
    with_verbose(status);
    add(app_, "open", "Open the dashboard in a browser", open_dashboard);
    add(app_, "stop", "Stop the agent", stop_agent);
  }

  void add_service_commands() {
    CLI::App* service = add(app_, "service", "Start the agent at login, or stop doing so", show_service);
    service->require_subcommand(0, 1);
    with_json(service);
    CLI::App* install = add(*service, "install", "Start it now, and at each login", install_service);
    install->add_option("--port", arguments_.port, "Save this as the dashboard's port")
        ->check(CLI::Range(1, 65535));
    with_environments(install, "Watch only this environment, by its path or short name; repeatable");
    install->add_flag("--no-tray", arguments_.no_tray, "Show no tray icon");
    with_assume_gpu(install);
    add(*service, "uninstall", "Stop it, and remove all but the history and your settings",
        uninstall_service);
    with_json(
        add(*service, "status", "Say whether it starts at login, and runs (the default)", show_service));

    add(app_, "prompt", "Print the regressions that no prompt has shown yet", prompt)
        ->add_option(
            "--hook", arguments_.operand,
            "Print a script that has this shell do so before each prompt. Windows PowerShell reads no "
            "profile until `Set-ExecutionPolicy -Scope CurrentUser RemoteSigned` has been run once")
        ->transform(CLI::IsMember({"bash", "zsh", "powershell"}, CLI::ignore_case));
    add(app_, "completion",
        "Print a script with which this shell completes commands, options and environments", print_completion)
        ->add_option("SHELL", arguments_.operand)
        ->required()
        ->transform(CLI::IsMember({"bash", "zsh", "fish", "powershell"}, CLI::ignore_case));
  }

  void add_checking_commands() {
    CLI::App* once = add(app_, "check",
                         "Look for faults now; add --depth run to try the imports too. Exits 1 if something "
                         "is broken, 2 if it could not check",
                         check);
    with_environments(once,
                      "Check only this environment, by its path or short name (default: all); repeatable");
    with_depth(once);
    with_json(once);
    with_verbose(once);
    with_assume_gpu(once);

    CLI::App* trace =
        add(app_, "why",
            "Show every place where a library or a Python module is looked for, and which copy wins", why);
    trace
        ->add_option("NAME", arguments_.operand,
                     "A Python module or package such as numpy, or a library such as cudnn or libcudnn.so.8")
        ->required();
    with_environments(
        trace, "The environment (default: the active one or the project's, else each that has a framework)");
    with_json(trace);
  }

  void add_mending_commands() {
    const char* which = "The environment (default: the active one or the project's, else all)";
    CLI::App* log = add(app_, "explain", "Say what an error log means, and what on this machine is behind it",
                        explain_log);
    log->add_option("FILE", arguments_.operand,
                    "A file with the traceback or log (default: what is piped in)");
    with_environments(
        log, "The environment (default: the one in the log, else the active one or the project's, else all)");
    with_json(log);
    with_verbose(log);

    CLI::App* silence =
        add(app_, "mute", "Silence a finding until it changes. With no code, list what is muted", mute);
    silence->add_option("CODE", arguments_.operand, "As `check` shows it, in brackets");
    silence->add_option("SUBJECT", arguments_.subject, "The package, if several have that finding");
    with_environments(silence, which);
    silence->add_flag("--undo", arguments_.undo, "Stop muting it")->needs("CODE");
    with_json(silence)->excludes("CODE");
    with_assume_gpu(silence);

    CLI::App* report =
        add(app_, "report", "Print Markdown for a bug report, without user names, host names or credentials",
            write_report);
    with_environments(report, which);
    with_depth(report);
    with_json(report);
    with_assume_gpu(report);
  }

  CLI::Option* with_apply(CLI::App* command) {
    with_verbose(command);
    with_assume_gpu(command);
    command->add_flag("-y,--yes", arguments_.yes, "Do not ask");
    return command->add_flag(
        "--apply", arguments_.apply,
        "Change the real environment after asking you, and check it. Exits 0 only if it works");
  }

  CLI::Option* with_force(CLI::App* command) {
    return command->add_flag("--force", arguments_.force, "Accept what the copy shows that it would break");
  }

  CLI::Option* with_pin(CLI::App* command) {
    return command->add_flag("--pin", arguments_.pin,
                             "Keep the installer from moving the restored packages again");
  }

  void add_changing_commands() {
    CLI::App* mend =
        add(app_, "fix", "Find a fix and test it on a copy. Changes nothing without --apply or --undo", fix);
    with_environments(mend, "The environment (default: the active one or the project's, else all)");
    CLI::Option* apply = with_apply(mend);
    CLI::Option* undo =
        mend->add_flag("--undo", arguments_.undo, "Take back the last --apply of fix, try or rollback")
            ->excludes(apply);
    with_pin(mend)->excludes(undo);
    mend->add_flag("--no-rehearsal", arguments_.no_rehearsal,
                   "Print the first fix for each fault without testing it. Needs no network")
        ->excludes(apply)
        ->excludes(undo);
    with_json(mend)->excludes(apply)->excludes(undo);

    const char* which = "The environment (default: the active one or the project's)";
    CLI::App* trial = add(
        app_, "try", "See on a copy what an install would break. Exits 1 if it would, 2 if it cannot tell",
        try_install);
    trial->add_option("ARGUMENTS", arguments_.words, "After --, what you would give the installer");
    with_environments(trial, which);
    with_json(trial);
    trial->add_flag("--no-proposal", arguments_.no_proposal,
                    "Do not search for a nearby install that breaks nothing");
    apply = with_apply(trial);
    trial->get_option("--yes")->needs(apply);
    with_force(trial)->needs(apply);

    const char* state =
        "A scan's number from `history`, a date and time, or `previous` (default: the last good state)";
    CLI::App* back =
        add(app_, "rollback", "Go back to the packages that last worked. Changes nothing without --apply",
            rollback);
    back->add_option("SCAN", arguments_.operand, state);
    with_environments(back, which);
    back->add_option("--only", arguments_.packages, "Put back only this package; repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    with_pin(back);
    with_json(back);
    apply = with_apply(back);
    back->get_option("--yes")->needs(apply);
    with_force(back)->needs(apply);

    CLI::App* search = add(app_, "bisect",
                           "Find the change of packages that makes your command fail. Exits 1 if there is "
                           "none, 2 if it cannot tell",
                           run_bisect);
    search->add_option("COMMAND", arguments_.words, "After --, a command that fails now");
    with_environments(search, which);
    search
        ->add_option("--good", arguments_.operand, "A scan's number, or a date and time, at which it passed")
        ->type_name("SCAN");
    with_json(search);

    CLI::App* kept =
        add(app_, "kept", "List the earlier states whose files are kept, and what they cost", show_kept);
    with_environments(kept, "Only those of this environment");
    with_json(kept);
    kept->add_flag("--drop", arguments_.remove, "Delete them, and what `fix --undo` would put back");

    CLI::App* write = add(app_, "export", "Print a file from which the installer can rebuild the environment",
                          export_state);
    write->add_option("SCAN", arguments_.operand, state);
    with_environments(write, which);
  }

  void add_history_commands() {
    CLI::App* history = add(app_, "history", "List changes and incidents, the newest last", show_history);
    with_environments(history, "Only those of this environment");
    history->add_option("--limit", arguments_.limit, "How many to list (default: 30)")
        ->check(CLI::Range(1, 100000));
    history->add_option("--host", arguments_.host, "Only those of this host, such as ssh:gpu-box")
        ->type_name("HOST");
    with_json(history);

    CLI::App* diff =
        add(app_, "diff", "Show each environment's last change, or compare two scans", show_diff);
    diff->add_option("SCAN", arguments_.scans,
                     "A scan's number from `history`: one for what it changed, two to compare")
        ->expected(0, 2);
    with_environments(diff, "Only this environment");
    diff->add_flag("--compare", arguments_.compare, "Compare two environments, named with --env")
        ->excludes("SCAN");
    with_json(diff);
  }

  void add_environment_commands() {
    CLI::App* envs = add(app_, "envs", "List, add, trust and ignore environments", list_environments);
    envs->require_subcommand(0, 1);
    with_json(envs);
    with_json(add(*envs, "list", "List them (the default)", list_environments));
    const auto with_path = [&](const char* name, const char* description, Handler handler) {
      CLI::App* command = add(*envs, name, description, handler);
      command->add_option("PATH", arguments_.operand, "Its folder, its interpreter or its short name")
          ->required();
      return command;
    };
    with_path("add", "Watch an environment, and let gpuvigil run its code to check it", add_environment)
        ->add_flag("--capture", arguments_.capture, "Judge it by this terminal's variables from now on");
    with_path("trust", "Allow an environment's code to be run", trust_environment)
        ->add_flag("--folder", arguments_.folder,
                   "Trust every environment that is or appears in this folder");
    with_path("untrust", "Have an environment, or a folder of them, only read and never run by the agent",
              untrust_environment);
    CLI::App* project =
        with_path("project", "Name a folder whose imports must keep working in an environment", set_project);
    project->add_option("FOLDER", arguments_.subject, "Its .py files and notebooks are read, and never run")
        ->required();
    project->add_flag("--remove", arguments_.remove, "Take that folder away again");
    CLI::App* test = with_path("test", "Set a command to run after each change of an environment, or show it",
                               set_test_command);
    test->add_flag("--remove", arguments_.remove, "Take the command away")
        ->excludes(test->add_option("COMMAND", arguments_.subject,
                                    "One line for the shell, in quotes: \"python -m pytest\""));
    if (os::platform() == Platform::Linux)
      add_variable_options(*with_path(
          "variable", "Give an environment's Python a variable, however it is started", edit_variable));
    with_path("hook", "Have an environment's Python say, after a crash, which install may be behind it",
              set_hook)
        ->add_flag("--remove", arguments_.remove, "Take the hook out again");
    with_path("ignore", "Stop watching an environment", ignore_environment);
    with_path("forget", "Forget that an environment was added, trusted or ignored", forget_environment);
  }

  void add_host_commands() {
    CLI::App* hosts = add(app_, "hosts", "Watch other machines from here, over ssh or in WSL", list_hosts);
    hosts->require_subcommand(0, 1);
    with_json(hosts);
    with_json(add(*hosts, "list", "List them, each with its state (the default)", list_hosts));
    for (CLI::App* command : {add(*hosts, "add", "Connect to a host, now and from now on", add_host),
                              add(*hosts, "remove", "Stop connecting to a host", remove_host)})
      command->add_option("HOST", arguments_.host, "ssh:HOST, as you would give it to ssh, or wsl:NAME")
          ->required();
    add(app_, "relay", "Speak for this machine's agent on standard input and output; `hosts` runs it", relay)
        ->add_flag("--leave-with-user", arguments_.leave_with_user,
                   "Under WSL, end once you have nothing else running there");
  }

  void add_variable_options(CLI::App& command) {
    command.add_option("VARIABLE", arguments_.subject, "NAME=VALUE. Without it, they are listed");
    std::vector<CLI::Option*> ways = {
        command.add_flag("--remove", arguments_.remove, "Leave NAME as Python finds it")};
    const auto add_edit = [&](VariableEdit edit, const std::string& description) {
      CLI::Option* flag = command.add_flag_callback(
          "--" + name_of(edit), [this, edit] { arguments_.edit = edit; }, description);
      for (CLI::Option* other : ways) flag->excludes(other);
      ways.push_back(flag);
    };
    add_edit(VariableEdit::Prepend, "Put these folders first on a search path");
    add_edit(VariableEdit::Append, "Put them last");
    add_edit(VariableEdit::Drop, "Take them off it");
  }

  void add_path_commands() {
    CLI::App* path = app_.add_subcommand("path", "Change where DLLs are looked for, as fixes do");
    path->require_subcommand(1);
    for (CLI::App* command : {add(*path, "add", "Add folders to the end of your PATH", add_to_path),
                              add(*path, "remove", "Take folders off your PATH", remove_from_path)}) {
      command->add_option("FOLDER", arguments_.folders)->required();
      with_environments(command, "Change only this environment, through a .pth file; its folders go first");
    }
  }

  CLI::App app_{"Tells you which change broke your machine-learning environment, and how to undo it.",
                "gpuvigil"};
  Arguments arguments_;
  std::vector<std::pair<CLI::App*, Handler>> commands_;
};

}  // namespace

Exit run_command(const Strings& words, Face face) { return Parser(face).run(words); }

Strings completions(const Strings& typed, const std::string& begun) {
  Strings words = Parser(Face::Console).words_after(typed, begun.starts_with('-'));
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(begun); });
  return words;
}

}  // namespace gpuvigil
