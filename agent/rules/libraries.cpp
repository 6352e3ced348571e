// The CUDA libraries that a framework needs for the GPU: missing, or found and not loadable.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "rules/exposing.hpp"
#include "rules/library_fixes.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

bool any_needed_for(const Libraries& libraries, Need need) {
  return std::ranges::any_of(libraries, [&](const Library* library) { return library->need == need; });
}

Strings names_of(const Libraries& libraries) {
  Strings names;
  for (const Library* library : libraries) names.push_back(library->name);
  return names;
}

/// What missing and unloadable libraries have in common: the consequence, and so the severity.
Finding library_finding(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries,
                        Code code) {
  Finding finding = finding_about(snapshot, framework.package, code, Severity::Error);
  finding.trial.items.clear();
  for (const Library* library : libraries) {
    finding.trial.items.push_back(library->component);
    depend_on(snapshot, *library, finding);
  }
  return finding;
}

void conclude(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries,
              Finding& finding) {
  if (any_needed_for(libraries, Need::Import)) {
    finding.evidence.push_back(msg("library.effect.import", {framework.title}));
    finding.trial.refuted_by = Proof::Imports;
    return;
  }
  const bool falls_back = any_needed_for(libraries, Need::Gpu);
  finding.evidence.push_back(falls_back ? msg("library.effect.cpu", {framework.title})
                             : libraries.front()->component.starts_with("cudnn")
                                 ? msg("library.effect.abort", {framework.title})
                                 : msg("library.effect.operation", {framework.title}));
  soften_without_gpu(snapshot, finding);
  if (!falls_back) finding.trial.refuted_by = Proof::None;
}

Message cudnn_summary(const Snapshot& snapshot, const Framework& framework, const Library& cudnn) {
  const Messages words = {framework.label(), Version(framework.cudnn_version).text(1)};
  if (const auto copies = usable_copies(snapshot, cudnn); !copies.empty()) {
    return msg("cudnn.off-path", {words[0], words[1], paths::parent(copies.front()->path)});
  }
  const Copy* other = first_where(snapshot.search.copies, [&](const Copy& copy) {
    return !copy.borrowed && component_of(copy.soname) == "cudnn" && copy.soname != cudnn.name;
  });
  if (other != nullptr) return msg("cudnn.other-major", {words[0], words[1], suffix_of(other->soname)});
  return msg("cudnn.absent", words);
}

Message missing_summary(const Snapshot& snapshot, const Framework& framework, const Libraries& missing) {
  const Message names = listed(names_of(missing), 3);
  if (!found_by_new_terminal(snapshot, missing).empty())
    return snapshot.on_windows()
               ? msg("library.stale", {framework.label(), names, "PATH"})
               : msg("library.stale.desktop", {framework.label(), names, "LD_LIBRARY_PATH"});
  const Strings path = paths::split_list(value_of(snapshot.variables.values, "PATH"));
  const auto is_on_path = [&](const Library* each) {
    return std::ranges::any_of(usable_copies(snapshot, *each), [&](const Copy* copy) {
      return paths::among(path, paths::parent(copy->path));
    });
  };
  if (snapshot.python.windows.packaged && std::ranges::any_of(missing, is_on_path))
    return msg("library.store", {framework.label(), names});
  if (missing.size() == 1 && missing[0]->component == "cudnn")
    return cudnn_summary(snapshot, framework, *missing[0]);
  if (missing[0]->component.starts_with("cudnn_") && usable_copies(snapshot, *missing[0]).empty())
    return msg("cudnn.incomplete", {framework.label(), names});
  const bool all_on_disk = std::ranges::none_of(
      missing, [&](const Library* each) { return usable_copies(snapshot, *each).empty(); });
  if (all_on_disk) return msg("library.off-path", {framework.label(), names});

  // What is installed is told by the runtime's name, since other names are shared between generations.
  const Version cuda(framework.cuda_version);
  const std::string needed = cuda.text(cuda >= Version("11.1") ? 1 : 2);
  Strings installed;
  for (const Toolkit& toolkit : snapshot.machine.toolkits) add_once(installed, toolkit.version);
  for (const Copy& copy : snapshot.search.copies) {
    const std::string major = Version(suffix_of(copy.soname)).text(1);
    const auto same = [&](const std::string& version) { return Version(version).text(1) == major; };
    if (!copy.borrowed && component_of(copy.soname) == "cudart" && first_where(installed, same) == nullptr)
      installed.push_back(major);
  }
  return installed.empty()
             ? msg("library.missing", {framework.label(), needed, names})
             : msg("library.missing.installed", {framework.label(), needed, names, listed(installed)});
}

/// CUDA 11.1 renamed cuSOLVER, which builds for 11.0 then miss. Its functions did not change.
void add_cusolver_fixes(const Snapshot& snapshot, const Framework& framework, const Libraries& missing,
                        Finding& finding) {
  const std::string old_name = library_file(snapshot.platform, "cusolver", "10");
  const std::string new_name = library_file(snapshot.platform, "cusolver", "11");
  const Copy* renamed = first_where(snapshot.search.copies, [&](const Copy& copy) {
    return !copy.borrowed && copy.generation != 12 && library_name_in(copy.path) == new_name;
  });
  if (!has_tested_builds(framework) || framework.cuda_version != "11.0" || renamed == nullptr ||
      !has(names_of(missing), old_name))
    return;
  finding.evidence.push_back(msg("cusolver.renamed", {old_name, new_name}));
  std::vector<TestedBuild> later = tested_builds(framework.module, snapshot.platform);
  std::erase_if(later, [](const TestedBuild& each) { return each.cuda != "11.2"; });
  finding.fixes.push_back(move_to_release(snapshot, framework, later));
  if (const auto link = link_as(snapshot, framework, renamed->path, old_name); !link.empty()) {
    finding.fixes.push_back({msg("fix.cusolver.link", {new_name}), link});
  }
}

Finding missing_finding(const Snapshot& snapshot, const Framework& framework, const Libraries& missing) {
  Finding finding = library_finding(snapshot, framework, missing, Code::CudaLibraryMissing);
  finding.summary = missing_summary(snapshot, framework, missing);
  Libraries installable;
  for (const Library* library : missing) {
    if (library->component == "cuda") {
      finding.evidence.push_back(msg("library.driver", {library->name}));
    } else {
      installable.push_back(library);
      for (const Message& line : whereabouts(snapshot, *library)) add_once(finding.evidence, line);
    }
  }
  finding.evidence.push_back(
      framework.cudnn_version.empty()
          ? msg("library.built-for.cuda", {framework.label(), framework.cuda_version})
          : msg("library.built-for", {framework.label(), framework.cuda_version, framework.cudnn_version}));
  for (const Toolkit& toolkit : snapshot.machine.toolkits) {
    finding.evidence.push_back(msg("library.toolkit", {toolkit.version, toolkit.root}));
  }
  const std::string variable = library_variable(snapshot.platform);
  const std::string library_path = value_of(snapshot.variables.values, variable);
  finding.evidence.push_back(snapshot.python.windows.packaged ? msg("library.store.evidence")
                             : library_path.empty()           ? msg("library.no-path", {variable})
                                                    : msg("library.path", {variable, library_path}));

  if (!installable.empty()) finding.fixes = supply(snapshot, framework, installable);
  if (installable.size() < missing.size())
    finding.fixes.push_back(
        driver_fix(snapshot, least_driver(Version(framework.cuda_version), snapshot.platform)));
  if (snapshot.python.windows.packaged) {
    const std::string version = Version(snapshot.python.version).text(2);
    finding.fixes.push_back(
        {msg("fix.other-python", {version}),
         by_hand({{"winget", "install", "--exact", "--id", "Python.Python." + version}})});
  }
  add_cusolver_fixes(snapshot, framework, missing, finding);
  conclude(snapshot, framework, missing, finding);
  return finding;
}

Finding unloadable_finding(const Snapshot& snapshot, const Framework& framework, const Libraries& broken) {
  Finding finding = library_finding(snapshot, framework, broken, Code::LibraryUnloadable);
  // One bad file takes all that depend on it along. Only the culprits need replacing.
  Libraries culprits;
  for (const Library* library : broken) {
    const std::optional<LinkFault>& fault = library->result().fault;
    if (fault) finding.trial.depth = Depth::Read;
    add_once(finding.evidence, load_problem(snapshot, *library));
    const Library* culprit = fault ? framework.library(component_of(fault->name)) : nullptr;
    add_once(culprits, culprit != nullptr && has(broken, culprit) ? culprit : library);
  }
  const Messages words = {framework.label(), listed(names_of(culprits), 3)};
  const std::optional<LinkFault>& fault = culprits.front()->result().fault;
  const bool too_old = fault && fault->path == culprits.front()->result().path &&
                       (fault->kind == FaultKind::Function || fault->kind == FaultKind::SymbolVersion);
  finding.summary = too_old ? msg("library.too-old", words) : msg("library.unloadable", words);
  if (fault && !fault->hidden.empty() && too_old) {
    finding.code = Code::ShadowedLibrary;
    finding.summary = msg("library.shadowed", {words[0], words[1], paths::parent(fault->path)});
    finding.evidence.push_back(msg("fault.hidden", {fault->path, fault->hidden}));
  }
  finding.fixes = replace(snapshot, framework, culprits);
  conclude(snapshot, framework, broken, finding);
  return finding;
}

Finding optional_finding(const Snapshot& snapshot, const Framework& framework, const Libraries& lost) {
  Finding finding = library_finding(snapshot, framework, lost, Code::OptionalLibraryLost);
  finding.severity = Severity::Note;
  finding.latent = true;
  finding.summary = msg("optional.summary", {framework.label(), listed(names_of(lost))});
  finding.evidence = {msg("optional.evidence", {framework.title})};
  finding.fixes = {{msg("fix.why"), by_hand({{snapshot.tools.self, "why", lost[0]->name, "--env",
                                              snapshot.environment.path}})}};
  return finding;
}

/// TensorRT is optional, but one that was installed into the same environment was meant to be used.
void judge_tensorrt(const Snapshot& snapshot, const Framework& framework, Libraries lost, Verdict& verdict) {
  std::erase_if(lost, [&](const Library* library) {
    const auto copies = usable_copies(snapshot, *library);
    return !provides("tensorrt", library->component) || !library->result().path.empty() || copies.empty() ||
           !paths::is_within(copies.front()->path, paths::parent(framework.folder));
  });
  if (lost.empty()) return;
  Finding finding = library_finding(snapshot, framework, lost, Code::TensorrtOffPath);
  finding.severity = profile_of(framework.module).wants_tensorrt ? Severity::Warning : Severity::Note;
  finding.summary = msg("library.off-path", {framework.label(), listed(names_of(lost), 3)});
  finding.evidence = whereabouts(snapshot, *lost.front());
  finding.evidence.push_back(msg("optional.evidence", {framework.title}));
  finding.fixes = supply(snapshot, framework, lost);
  soften_without_gpu(snapshot, finding);
  verdict.findings.push_back(std::move(finding));
}

void judge_hangs(const Snapshot& snapshot, const Framework& framework, Verdict& verdict) {
  const LoadResult* hung = first_where(snapshot.probed.loads, [&](const LoadResult& each) {
    return each.ending == Ending::Hung && has(each.users, framework.module);
  });
  if (hung == nullptr) return;
  Finding finding = finding_about(snapshot, framework.package, Code::ProbeHung, Severity::Warning);
  finding.inconclusive = true;
  verdict.skip({Code::LibraryUnloadable, Code::CuptiUnusable}, framework.package);
  finding.summary = msg("probe-hung.library", {framework.label(), paths::name(hung->path)});
  finding.evidence = {msg("fault.probe", {hung->path, hung->message}), msg("probe-hung.slow")};
  finding.fixes = {
      {msg("fix.by-hand"), by_hand({{snapshot.environment.python, "-c",
                                     "import ctypes, sys; ctypes.CDLL(sys.argv[1])", hung->path}})}};
  verdict.findings.push_back(std::move(finding));
}

/// A dependency that is missing and has a finding of its own is not reported twice.
bool fails_through(const Snapshot& snapshot, const Library& library, const Libraries& missing) {
  const std::optional<LinkFault>& fault = library.result().fault;
  if (!fault || fault->kind != FaultKind::Missing) return false;
  return has(names_of(missing), fault->name) ||
         (component_of(fault->name) == "cuda" && snapshot.machine.driver.library.empty());
}

}  // namespace

void judge_libraries(const Snapshot& snapshot, Verdict& verdict) {
  for (const Framework& framework : snapshot.frameworks) {
    Libraries missing;
    Libraries broken;
    Libraries optional;
    for (const Library& library : framework.libraries) {
      const bool found = !library.result().path.empty();
      if (library.need == Need::Driver || library.need == Need::Profiling) continue;
      if (found && load_problem(snapshot, library).empty()) continue;
      if (library.need == Need::Optional && fails_through(snapshot, library, {})) continue;
      (library.need == Need::Optional ? optional : found ? broken : missing).push_back(&library);
    }
    std::erase_if(broken, [&](const Library* library) { return fails_through(snapshot, *library, missing); });

    if (!snapshot.variables.doubt.empty()) {
      const bool matters = snapshot.expects_gpu() || any_needed_for(missing, Need::Import);
      if (matters && (!missing.empty() || !broken.empty())) {
        add_not_checked(snapshot, verdict, framework.package, snapshot.variables.doubt, {});
      }
      if (!missing.empty() || !broken.empty() || !optional.empty()) {
        verdict.skip({Code::CudaLibraryMissing, Code::LibraryUnloadable, Code::ShadowedLibrary,
                      Code::OptionalLibraryLost, Code::TensorrtOffPath},
                     framework.package);
      }
      continue;
    }
    if (!missing.empty()) verdict.findings.push_back(missing_finding(snapshot, framework, missing));
    if (!broken.empty()) verdict.findings.push_back(unloadable_finding(snapshot, framework, broken));
    judge_tensorrt(snapshot, framework, optional, verdict);
    if (!optional.empty()) verdict.findings.push_back(optional_finding(snapshot, framework, optional));
    judge_hangs(snapshot, framework, verdict);
  }
}

}  // namespace gpuvigil
