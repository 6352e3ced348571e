// A test command is any line, and many that people use begin by installing: `uv run`, `tox`, or a Makefile.
// Others name the real environment's Python, which a rehearsal must not believe. So the test is watched.
//
// Where the system can guard files (os/guard.hpp), that keeps the environment as it is. Elsewhere each Python
// refuses such writes itself, and the installers on PATH are reached through a script that skips them.
// On a stage, a Python of the real environment hands over to the stage's. test_guard.py is Python's part.
#include "probe/test_probe.hpp"

#include "base/assets.hpp"
#include "base/paths.hpp"
#include "base/redact.hpp"
#include "model/traceback_text.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/guard.hpp"
#include "os/scratch_folder.hpp"
#include "os/system.hpp"
#include "os/user_command.hpp"
#include "probe/script.hpp"

namespace gpuvigil {
namespace {

/// What was seen of a test, apart from its result.
struct Conduct {
  Strings refused;      ///< The paths that it was not allowed to change.
  int real_starts = 0;  ///< Of the real environment's Python, while a stage stood in for it.
  int handovers = 0;    ///< From that one to the stage's.
  bool used_stage = false;
  std::string other_environment;  ///< One within the project that it has used, as tox and nox do.
};

bool starts_python(const std::string& program) {
  return paths::name(program).starts_with("python") ||
         matches("#!*python*", before(os::system_disk().text(program, 300), "\n"));
}

void note_environment(const std::string& prefix, const TestJob& job, Conduct& conduct) {
  const bool is_own = paths::same(prefix, job.prefix) || paths::same(prefix, job.real_prefix);
  if (!is_own && !job.folder.empty() && paths::is_within(prefix, job.folder) &&
      os::system_disk().is_file(paths::join(prefix, "pyvenv.cfg")))
    conduct.other_environment = prefix;
}

bool judge_touch(os::Touch touch, const std::string& path, const TestJob& job, Conduct& conduct) {
  if (touch != os::Touch::Start) {
    if (!paths::is_within_any(path, job.guarded)) return true;
    // Python and uv do without these, so a failure has another reason.
    if (!contains(path, "__pycache__") && !path.ends_with(".lock")) add_once(conduct.refused, path);
    return false;
  }
  if (job.real_prefix.empty() || !starts_python(path)) return true;
  const std::string prefix = paths::parent(paths::parent(path));
  conduct.real_starts += prefix == job.real_prefix ? 1 : 0;
  note_environment(prefix, job, conduct);
  return true;
}

void read_notes(const std::string& text, const TestJob& job, Conduct& conduct) {
  for (const std::string& line : lines_of(text)) {
    const std::string word = before(line, " ");
    if (word == "refused") add_once(conduct.refused, after(line, " "));
    if (word == "python") note_environment(after(line, " "), job, conduct);
    if (word == "real" && !os::can_guard()) ++conduct.real_starts;
    if (word == "handover") ++conduct.handovers;
    if (word == "stage") conduct.used_stage = true;
  }
}

Result<Done> write_installer_script(const std::string& folder, const std::string& name,
                                    const std::string& program, StringMap& variables) {
  const std::string script = paths::join(folder, name);
  if (os::platform() == Platform::Linux) {
    const Command command = {os::program_for_users(), "internal", "installer", program};
    return os::write_file(script, "#!/bin/sh\nexec " + shell_line(command, Shell::Posix) + " \"$@\"\n",
                          os::Readers::OwnerWhoRunsIt);
  }
  // cmd would read a path in the script by the console's code page.
  variables["GPUVIGIL_SELF"] = os::program_for_users();
  variables["GPUVIGIL_REAL_" + name] = program;
  return os::write_file(script + ".cmd",
                        R"(@"%GPUVIGIL_SELF%" internal installer "%GPUVIGIL_REAL_)" + name + "%\" %*\r\n");
}

void put_first(const std::string& folder, std::string& search_path) {
  search_path = search_path.empty() ? folder : paths::join_list({folder, search_path}, os::platform());
}

/// Fills the folder with what watches the test from within, and has the variables lead there.
Result<Done> prepare_watch(const std::string& folder, const TestJob& job, StringMap& variables) {
  if (os::can_guard() && job.real_prefix.empty()) return Done{};
  const Json told = {{"guarded", os::can_guard() ? Strings() : job.guarded},
                     {"prefix", job.prefix},
                     {"real_prefix", job.real_prefix}};
  auto done = os::make_private_folder(folder);
  if (done) done = os::write_file(paths::join(folder, "job.json"), dump(told));
  if (done)
    done = os::write_file(paths::join(folder, "sitecustomize.py"), asset("agent/probe/test_guard.py"));
  put_first(folder, variables["PYTHONPATH"]);
  if (os::can_guard()) return done;
  for (const std::string& name : job.installers) {
    const std::string program = os::real_disk().find_program(name, variables["PATH"]);
    if (done && !program.empty()) done = write_installer_script(folder, name, program, variables);
  }
  put_first(folder, variables["PATH"]);
  variables[guarded_prefix_variable] = paths::join_list({job.prefix, job.real_prefix}, os::platform());
  return done;
}

/// While it lives, the stage's Python notes that it was started, whatever its variables and options are.
class StageWitness {
 public:
  StageWitness(const std::string& site, const std::string& notes)
      : file_(site.empty() ? "" : paths::join(site, "gpuvigil-witness.pth")) {
    const std::string call = "os.write(os.open(" + ascii_json(dump(notes)) +
                             ", os.O_WRONLY | os.O_APPEND | os.O_CREAT), b'stage\\n')";
    if (!file_.empty()) std::ignore = os::write_file(file_, "import os; " + call + "\n");
  }
  ~StageWitness() { os::remove_tree(file_); }
  StageWitness(const StageWitness&) = delete;
  StageWitness& operator=(const StageWitness&) = delete;

 private:
  std::string file_;
};

/// Why the result says nothing of the environment that was meant; empty if it does.
Message doubt_about(const Conduct& conduct, const TestJob& job, const os::Exit& exit) {
  const bool has_failed = exit.kind != os::ExitKind::Exited || exit.code != 0;
  if (has_failed && !conduct.refused.empty() &&
      (contains(lower(exit.output), "read-only") || read_tracebacks(exit.output).empty()))
    return msg("test.changes", {conduct.refused.front()});
  if (job.real_prefix.empty()) return {};
  if (conduct.real_starts > conduct.handovers) return msg("test.elsewhere", {job.real_prefix});
  if (!conduct.other_environment.empty()) return msg("test.elsewhere", {conduct.other_environment});
  return conduct.used_stage ? Message() : msg("test.no-stage");
}

}  // namespace

Failure failure_in_output(const std::string& output, const Message& ending) {
  std::vector<PrintedChain> chains = read_tracebacks(output);
  std::erase_if(chains, [](const PrintedChain& each) { return is_about_child(each.chain.back()); });
  const PrintedChain* telling = first_where(chains, [](const PrintedChain& each) {
    const Failure failure = failure_of(each.chain);
    return failure.lack != Lack::Nothing ||
           (!failure.frames.empty() && !installed_part(failure.frames.back().file).empty());
  });
  if (!chains.empty()) return failure_of((telling != nullptr ? *telling : chains.front()).chain);
  const Strings lines = lines_of(output);
  return failure_of(
      {{.message = ending.str(Language::English) + (lines.empty() ? "" : ": " + lines.back())}});
}

Attempt probe_command(const ProbeSetup& setup, const TestJob& job) {
  const os::ScratchFolder scratch(setup.scratch);
  if (scratch.path().empty()) return Doubt{msg("probe.no-scratch")};
  os::Launch launch{.command = os::in_system_shell(job.line),
                    .variables = probe_variables(setup, scratch.path()),
                    .folder = job.folder.empty() ? scratch.path() : job.folder,
                    .patience = setup.patience,
                    .yields = setup.yields,
                    .is_shell_line = true};
  launch.output_limit *= 4;
  if (os::platform() == Platform::Linux) {  // There every user can read a process's command line.
    launch.variables["GPUVIGIL_TEST"] = job.line;
    launch.command = os::in_system_shell(R"(eval "unset GPUVIGIL_TEST; $GPUVIGIL_TEST")");
  }
  const std::string watch = paths::join(scratch.path(), ".gpuvigil");
  const std::string notes = paths::join(watch, "notes");
  if (const auto ready = prepare_watch(watch, job, launch.variables); !ready)
    return Doubt{ready.error().message};
  const StageWitness witness(job.site, notes);

  Conduct conduct;
  os::Exit exit;
  os::guarded(
      [&](os::Touch touch, const std::string& path) { return judge_touch(touch, path, job, conduct); },
      [&] { exit = os::run(launch); });
  if (exit.kind != os::ExitKind::Exited && exit.kind != os::ExitKind::Crashed)
    return Doubt{msg("contained.ended",
                     {read_transcript({.kind = exit.kind, .reason = exit.reason}, setup.patience).message})};
  read_notes(os::real_disk().text(notes), job, conduct);
  if (Message doubt = doubt_about(conduct, job, exit); !doubt.empty()) return Doubt{std::move(doubt)};
  if (exit.kind == os::ExitKind::Exited && exit.code == 0) return Worked();
  const Message ending = exit.kind == os::ExitKind::Crashed
                             ? msg("probe.crashed", {exit.reason})
                             : msg("probe.exited", {std::to_string(exit.code)});
  return failure_in_output(without_credentials(without_secrets(exit.output, job.secrets)), ending);
}

}  // namespace gpuvigil
