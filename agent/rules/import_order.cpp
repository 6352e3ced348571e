// What works or fails by what a program has loaded before, or by where it was started from.
#include "base/paths.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

void judge_prelude(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const Prelude& prelude = framework.prelude;
  Strings folders;
  for (const Library& library : framework.libraries) {
    const std::string folder = paths::parent(library.result().path);
    const bool needed = library.need <= Need::Operation && library.result().loads();
    if (needed && !paths::among(framework.search_folders, folder) &&
        contains(paths::folded(folder), "/site-packages/"))
      add_once(folders, folder);
  }
  if ((prelude.first.empty() && prelude.call.empty()) || folders.empty()) return;
  Finding finding = finding_about(snapshot, framework.package, Code::NeedsPreload, Severity::Note);
  finding.is_loss = true;
  const std::string statement =
      prelude.call.empty() ? "import " + prelude.first : framework.module + "." + prelude.call + "()";
  finding.summary = msg("preload.summary", {framework.label(), statement});
  finding.evidence = {msg("preload.evidence", {listed(folders, 3)})};
  finding.fixes = {{msg("fix.preload", {statement}), path_actions(snapshot, folders)}};
  verdict.findings.push_back(std::move(finding));
}

/// A desktop session reads ~/.profile, and none of the files of an interactive shell.
void judge_terminal_only(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const auto mentions = snapshot.variables.set_in.find("LD_LIBRARY_PATH");
  if (mentions == snapshot.variables.set_in.end()) return;
  const auto is_interactive = [](const auto& each) {
    return has(Strings{".bashrc", ".zshrc", "config.fish"}, paths::name(each.first));
  };
  if (!std::ranges::all_of(mentions->second, is_interactive)) return;
  const Strings entries = split(value_of(snapshot.variables.values, "LD_LIBRARY_PATH"), ':');
  Strings folders;
  for (const Library& library : framework.libraries) {
    const Resolution& result = library.result();
    const bool needed = library.need <= Need::Operation && result.loads() && result.shadowed.empty();
    if (needed && paths::among(entries, paths::parent(result.path)) &&
        !snapshot.machine.cached_libraries.contains(result.name))
      add_once(folders, paths::parent(result.path));
  }
  if (folders.empty() || !snapshot.expects_gpu()) return;
  Finding finding = finding_about(snapshot, framework.package, Code::TerminalOnly, Severity::Note);
  finding.summary = msg("terminal-only.summary", {framework.label()});
  finding.evidence = {msg("terminal-only.evidence", {listed(folders, 2), mentions->second.begin()->first})};
  std::vector<Donor> donors;
  for (const std::string& folder : folders) add_donor(donors, folder, "cu");
  if (!framework.link_folder.empty())
    finding.fixes.push_back({msg("fix.link", {framework.title}), expose(snapshot, framework, donors)});
  finding.fixes.push_back({msg("fix.from-terminal"),
                           by_hand({{snapshot.tools.self, "check", "--env", snapshot.environment.path}})});
  verdict.findings.push_back(std::move(finding));
}

void judge_library_clashes(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  Finding finding = finding_about(snapshot, framework.package, Code::ImportOrder, Severity::Warning);
  finding.trial.items.clear();
  for (const LibraryClash& each : snapshot.integrity.library_clashes) {
    if (each.framework != framework.module || has(finding.trial.items, each.package)) continue;
    finding.trial.items.push_back(each.package);
    finding.trial.inputs.push_back({ChangeKind::Package, each.package});
    if (each.fault) {
      finding.summary = msg("import-order.clash", {framework.label(), each.package, paths::name(each.path)});
      append(finding.evidence, {describe(*each.fault), msg("import-order.clash.effect")});
      finding.fixes.push_back({msg("fix.separate", {each.package}),
                               uninstall(installer_of(snapshot, each.package), {each.package})});
    } else {
      finding.summary = msg("import-order.runtime", {framework.label(), each.package});
      finding.evidence.push_back(
          msg("import-order.runtime.effect", {each.path, each.version, framework.module}));
      finding.fixes.push_back(set_aside_fix(snapshot, {each.path}));
    }
  }
  if (!finding.trial.items.empty()) verdict.findings.push_back(std::move(finding));
}

void judge_openmp(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const RunReport* run = snapshot.run_of(framework.module);
  if (run == nullptr) return;
  Strings copies = run->others;
  std::erase_if(copies, [](const std::string& path) { return !is_intel_openmp(paths::name(path)); });
  const bool stopped = std::ranges::any_of(run->steps, [](const RunStep& step) {
    return std::ranges::any_of(step.log,
                               [](const std::string& line) { return contains(line, "OMP: Error #15"); });
  });
  if (copies.size() < 2 && !stopped) return;
  Finding finding = finding_about(snapshot, framework.package, Code::DuplicateOpenmp,
                                  stopped ? Severity::Error : Severity::Warning);
  finding.summary = msg("openmp.summary", {framework.label()});
  for (const std::string& path : copies) finding.evidence.push_back(msg("openmp.copy", {path}));
  finding.evidence.push_back(msg("openmp.effect"));
  // The second copy comes with a NumPy that is built on MKL, which the wheels are not.
  const Package* numpy = snapshot.package("numpy");
  finding.fixes = {
      {msg("fix.openmp"),
       install(snapshot, wheel_installer_of(snapshot, "numpy"),
               {{"numpy", numpy != nullptr ? "==" + before(numpy->version, "+") : ""}}, Install::Again)}};
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_import_order(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    judge_prelude(snapshot, framework, verdict);
    judge_terminal_only(snapshot, framework, verdict);
    judge_library_clashes(snapshot, framework, verdict);
    judge_openmp(snapshot, framework, verdict);
  }
}

}  // namespace gpuvigil
