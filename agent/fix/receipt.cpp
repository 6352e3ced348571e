#include "fix/receipt.hpp"

#include "fix/effect.hpp"
#include "fix/restore.hpp"
#include "model/json.hpp"
#include "model/messages.hpp"
#include "model/paths.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {

GPUVIGIL_DEFINE_JSON(Trace, path, existed, appended, backup, left, inverse);
GPUVIGIL_DEFINE_JSON(Receipt, batch, at, summaries, before, after, origins, traces);

namespace {

constexpr size_t most_receipts = 10;

std::string receipt_file(const std::string& folder) { return paths::join(folder, "receipt.json"); }

bool is_there(const std::string& path) {
  return os::link_target(path) || os::real_disk().stat(path).kind != os::FileKind::Absent;
}

std::string state_of(const std::string& path) {
  return is_there(path) ? digest(os::link_target(path).value_or(os::real_disk().text(path))) : "absent";
}

/// The paths that a command is about to make, replace or remove.
Strings paths_at_risk(const Command& command, const Effect& effect) {
  os::Disk& disk = os::real_disk();
  Strings at_risk;
  for (const std::string& pattern : effect.patterns) {
    for (const std::string& file : disk.glob(paths::parent(pattern), paths::name(pattern)))
      add_once(at_risk, paths::join(effect.paths[0], paths::name(file)));
  }
  if (effect.kind == EffectKind::Replace) at_risk = effect.paths;
  if (command[0] == "sed" && disk.is_file(command.back())) {  // It edits the file that a link leads to.
    const std::string real = disk.real_path(command.back());
    at_risk = {real, real + ".before-fix"};
  }
  return at_risk;
}

/// cmd's own commands are done here, since cmd would give a meaning to some characters of a path.
Result<Done> execute_builtin(const Command& command) {
  const std::string& last = command.back();
  if (command[2] == "ren") return os::rename_path(command[3], paths::join(paths::parent(command[3]), last));
  os::remove_tree(last);
  if (is_there(last)) return Error{"cannot remove " + last + "; a program may be using it"};
  return command[2] == "copy" ? os::copy_tree(command[4], last) : Done{};
}

Result<std::string> remove_appended(const Trace& trace) {
  std::string text = os::real_disk().text(trace.path);
  const size_t at = text.rfind(trace.appended);
  if (at == std::string::npos) return say("apply.undo.lines-gone", {trace.path});
  // The first newline stays if lines have been added below, which it may be needed to set apart.
  const bool joins_lines = at > 0 && text[at - 1] != '\n' && at + trace.appended.size() < text.size();
  text.replace(at, trace.appended.size(), joins_lines ? "\n" : "");
  if (text.empty() && !trace.existed) {
    os::remove_tree(trace.path);
  } else if (const auto written = os::overwrite_file(trace.path, text); !written) {
    return written.error();
  }
  return say("apply.undo.restored", {trace.path});
}

Result<std::string> put_back(const Trace& trace, const std::string& folder) {
  if (!trace.left.empty() && is_there(trace.path) && state_of(trace.path) != trace.left) {
    // The receipt's folder is about to go.
    const std::string copy = trace.path + ".before-" + paths::name(folder);
    if (!trace.existed) return say("apply.undo.kept", {trace.path});
    if (const auto copied = os::copy_tree(trace.backup, copy); !copied) return copied.error();
    return say("apply.undo.edited", {trace.path, copy});
  }
  if (trace.existed && !is_there(trace.backup)) return Error{"the copy of " + trace.path + " is gone"};
  os::remove_tree(trace.path);
  if (!trace.existed) return say("apply.undo.removed", {trace.path});
  if (const auto copied = os::copy_tree(trace.backup, trace.path); !copied) return copied.error();
  return say("apply.undo.restored", {trace.path});
}

}  // namespace

Result<Done> execute(const Command& command) {
  if (command[0] == "cmd") return execute_builtin(command);
  const auto status = os::run_attached(command);
  if (!status) return status.error();
  if (*status != 0) return Error{say("apply.status", {paths::name(command[0]), std::to_string(*status)})};
  return Done{};
}

Result<Receipt> Receipt::start(const std::string& shelf, const Snapshot& before, const std::string& batch) {
  const Strings older = os::real_disk().glob(shelf, "*/");
  for (size_t i = 0; i + most_receipts <= older.size(); ++i) os::remove_tree(older[i]);
  // Numbered, not dated, since the clock may be set back.
  const long long number = older.empty() ? 100000 : std::atoll(paths::name(older.back()).c_str()) + 1;
  Receipt receipt{.folder = paths::join(shelf, std::to_string(number)),
                  .batch = batch.empty() ? std::to_string(number) : batch,
                  .at = os::now(),
                  .before = before,
                  .origins = origins_of(os::real_disk(), before)};
  if (const auto made = os::make_private_folder(receipt.folder); !made) return made.error();
  return receipt;
}

Result<std::vector<Receipt>> Receipt::latest(const std::string& shelf,
                                             const std::optional<std::string>& environment) {
  std::vector<Receipt> receipts;
  const Strings folders = os::real_disk().glob(shelf, "*/");
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    if (!os::real_disk().is_file(receipt_file(*folder))) continue;
    const Json json = parse_object(os::real_disk().text(receipt_file(*folder)));
    if (json.empty()) return Error{receipt_file(*folder) + " is damaged"};
    auto receipt = json.get<Receipt>();
    receipt.folder = *folder;
    const std::string& path = receipt.before.environment.path;
    if (environment && !path.empty() && *environment != path) continue;
    if (!receipts.empty() && receipt.batch != receipts.front().batch) break;
    receipts.push_back(std::move(receipt));
  }
  return receipts;
}

Result<Done> Receipt::save() const { return os::write_file(receipt_file(folder), dump_stored(*this)); }

Result<Done> Receipt::run(const Command& command) {
  const std::optional<Effect> effect = effect_of(command, before);
  if (!effect) return Error{"gpuvigil does not run " + shell_line(command)};
  const size_t first = traces.size();
  for (const std::string& path : paths_at_risk(command, *effect)) {
    Trace trace{.path = path, .existed = is_there(path)};
    if (trace.existed) {
      trace.backup = paths::join(folder, std::to_string(traces.size()) + "-" + paths::name(path));
      if (auto copied = os::copy_tree(path, trace.backup); !copied) return copied;
    }
    traces.push_back(std::move(trace));
  }
  if (auto saved = save(); !saved) return saved;

  const std::string script = effect->kind == EffectKind::Append ? effect->paths[0] : "";
  const os::FileInfo script_before = script.empty() ? os::FileInfo() : os::real_disk().stat(script);
  auto done = execute(command);
  for (size_t i = first; i < traces.size(); ++i) traces[i].left = state_of(traces[i].path);
  // Only the added lines are kept: the rest of a start-up file may hold secrets.
  if (const std::string text = script.empty() ? "" : os::real_disk().text(script);
      text.size() > script_before.size)
    traces.push_back({script, script_before.kind != os::FileKind::Absent, text.substr(script_before.size)});
  if (done && effect->kind == EffectKind::Reversible) traces.push_back({.inverse = effect->inverse});
  auto saved = save();
  return done ? saved : done;
}

Result<std::string> Receipt::take_back_last() {
  const Trace trace = traces.back();
  Result<std::string> told = std::string();
  if (trace.inverse.empty()) {
    told = trace.appended.empty() ? put_back(trace, folder) : remove_appended(trace);
  } else if (const auto done = execute(trace.inverse); !done) {
    told = done.error()
               .message.str();  // As when the entry has been taken off by hand. The rest can still be undone.
  }
  if (!told) return told;
  traces.pop_back();
  if (const auto saved = save(); !saved) return saved.error();
  return told;
}

}  // namespace gpuvigil
