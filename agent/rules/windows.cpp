// DLLs that were put where Windows always looks, and what lies beyond Windows in WSL.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding stray_note(const Snapshot& snapshot, const Copy& stray) {
  const std::string name = library_name_in(stray.path);
  Finding finding = finding_about(snapshot, lower(name), Code::StrayLibrary, Severity::Note);
  finding.summary = stray.soname == name ? msg("stray.copied", {stray.path, stray.version})
                                         : msg("stray.renamed", {stray.path, stray.version, stray.soname});
  finding.evidence = {msg("stray.risk")};
  finding.fixes = {set_aside_fix(snapshot, {stray.path})};
  finding.fixes[0].summary = msg("fix.if-unused", {finding.fixes[0].summary});
  return finding;
}

/// The proper copy that a stray one keeps from loading. An equal or older one is no loss.
const Copy* victim_of(const Snapshot& snapshot, const Resolution& winner) {
  const bool renamed = winner.soname != library_name_in(winner.path);
  if (!renamed && !paths::is_within(winner.path, value_of(snapshot.variables.values, "SYSTEMROOT")))
    return nullptr;
  return first_where(winner.shadowed, [&](const Copy& copy) {
    return copy.soname == library_name_in(copy.path) &&
           (renamed || Version(copy.version) > Version(winner.version));
  });
}

void judge_shadows(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  Finding finding = finding_about(snapshot, framework.package, Code::ShadowedLibrary, Severity::Warning);
  finding.trial.items.clear();
  finding.trial.refuted_by = Proof::None;  // The wrong copy loads, and lists the GPU.
  Strings files;
  for (const Library& library : framework.libraries) {
    const Resolution& winner = library.result();
    const Copy* victim =
        library.need != Need::Driver && winner.loads() ? victim_of(snapshot, winner) : nullptr;
    if (victim == nullptr) continue;
    if (library.need != Need::Profiling && library.need != Need::Optional) finding.severity = Severity::Error;
    finding.trial.items.push_back(library.component);
    depend_on(snapshot, library, finding);
    finding.evidence.push_back(msg(
        "shadowed.evidence", {winner.path, winner.soname, winner.version, victim->path, victim->version}));
    files.push_back(winner.path);
  }
  if (files.empty()) return;
  finding.summary = msg("shadowed.summary", {finding.affected, listed(files, 2)});
  finding.fixes = {set_aside_fix(snapshot, files)};
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

Finding wsl_note(const Snapshot& snapshot, const std::string& distribution) {
  Finding finding = finding_about(snapshot, lower(distribution), Code::WslNotWatched, Severity::Note);
  finding.summary = msg("wsl.summary", {distribution});
  finding.evidence = {msg("wsl.why"), msg("wsl.steps")};
  finding.fixes = {{msg("fix.wsl.enter", {distribution}),
                    by_hand({{snapshot.tools.self, "hosts", "add", "wsl:" + distribution}})}};
  return finding;
}

}  // namespace

void judge_windows(const Snapshot& snapshot, Verdict& verdict) {
  if (!snapshot.on_windows()) return;
  for (const Copy& stray : snapshot.machine.strays) {
    Finding note = stray_note(snapshot, stray);
    // A finding is known by its subject, so a second file of that name joins the first.
    if (Finding* first = finding_for(verdict.findings, note.check())) {
      first->evidence.insert(first->evidence.begin(), msg("sentence", {note.summary}));
      append(first->fixes, note.fixes);
    } else {
      verdict.findings.push_back(std::move(note));
    }
  }
  for (const std::string& distribution : snapshot.machine.wsl)
    verdict.findings.push_back(wsl_note(snapshot, distribution));
  for (const Framework& framework : snapshot.frameworks) {
    if (snapshot.variables.doubt.empty()) {
      judge_shadows(snapshot, framework, verdict);
    } else {
      verdict.skip({Code::ShadowedLibrary}, framework.package);
    }
  }
}

}  // namespace gpuvigil
