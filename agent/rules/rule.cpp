#include "rules/rule.hpp"

#include "base/paths.hpp"
#include "model/dependency.hpp"
#include "rules/library_fixes.hpp"

namespace gpuvigil {

std::vector<Input> inputs_of(const Snapshot& snapshot, const std::string& package) {
  std::vector<Input> inputs = {{ChangeKind::Package, package}, {ChangeKind::Python, "*"}};
  if (const Package* source = snapshot.conda_source(package); source != nullptr && source->name != package)
    inputs.push_back({ChangeKind::Package, normalise_name(source->name)});
  if (const Framework* framework = snapshot.framework_of(package)) {
    for (const std::string& part : framework->parts) inputs.push_back({ChangeKind::Package, part});
  }
  return inputs;
}

Finding finding_about(const Snapshot& snapshot, const std::string& package, Code code, Severity severity) {
  const CodeInfo& info = info_of(code);
  Finding finding{.code = code,
                  .severity = severity,
                  .subject = package,
                  .affected = package,
                  .trial = {.depth = info.depth, .items = {info.name}, .refuted_by = info.refuted_by}};
  if (info.scope == Scope::Subject) finding.trial.inputs = inputs_of(snapshot, package);
  for (const Input& input : info.inputs)
    finding.trial.inputs.push_back(
        {input.kind, input.name.empty() ? library_variable(snapshot.platform) : input.name});
  if (const Package* installed = snapshot.package(package))
    finding.affected = package + " " + installed->version;
  if (const Framework* framework = snapshot.framework_of(package)) {
    finding.affected = framework->label();
    finding.framework = true;
  }
  return finding;
}

void soften_without_gpu(const Snapshot& snapshot, Finding& finding) {
  if (snapshot.expects_gpu()) return;
  finding.severity = Severity::Note;
  finding.evidence.push_back(msg("note.no-gpu"));
}

void add_not_checked(const Snapshot& snapshot, Verdict& verdict, const std::string& package,
                     const Message& reason, const std::vector<Code>& codes) {
  Finding finding = finding_about(snapshot, package, Code::NotChecked, Severity::Note);
  finding.inconclusive = true;
  finding.summary = msg("not-checked.summary", {finding.affected});
  finding.evidence = {reason};
  const std::string& path = snapshot.environment.path;
  if (reason != snapshot.variables.doubt) {
    finding.fixes = {{msg("fix.check-again"), by_hand({snapshot.check_command()})}};
  } else if (snapshot.environment.trusted) {
    finding.fixes = {
        {msg("fix.capture"), by_hand({{snapshot.tools.self, "envs", "add", "--capture", path}})}};
  } else {
    finding.fixes = {{msg("fix.trust"), by_hand({{snapshot.tools.self, "envs", "trust", path}})}};
  }
  verdict.findings.push_back(std::move(finding));
  verdict.skip(codes, package);
}

void depend_on(const Snapshot& snapshot, const Library& library, Finding& finding) {
  const std::string family = family_of(library.component);
  append(finding.trial.inputs, {{ChangeKind::Library, "lib:" + library.component},
                                {ChangeKind::LoaderCache, "lib:" + library.component},
                                {ChangeKind::Variable, library_variable(snapshot.platform)},
                                {ChangeKind::Variable, "LD_PRELOAD"},
                                {ChangeKind::Toolkit, "*"},
                                {ChangeKind::Package, "lib:" + family}});
  if (const std::optional<LinkFault>& fault = library.result().fault) {
    finding.trial.inputs.push_back({ChangeKind::Library, fault->name});
    finding.trial.inputs.push_back({ChangeKind::Package, "lib:" + component_of(fault->name)});
  }
}

Message load_problem(const Snapshot& snapshot, const Library& library) {
  const Resolution& result = library.result();
  if (result.fault) return describe(*result.fault);
  const LoadResult* load = snapshot.load_of(result.path);
  if (load == nullptr || (load->ending != Ending::Failed && load->ending != Ending::Crashed)) return {};
  // The probe binds every symbol at once, also those of a later driver that the library would never call.
  if (const std::string symbol = after(load->message.str(), "undefined symbol: cu");
      !symbol.empty() && symbol[0] >= 'A' && symbol[0] <= 'Z')
    return {};
  return msg("fault.probe", {result.path, load->message});
}

Messages whereabouts(const Snapshot& snapshot, const Library& library) {
  Messages evidence;
  const std::vector<const Copy*> copies = usable_copies(snapshot, library);
  if (!copies.empty()) {
    const std::string& path = copies.front()->path;
    evidence.push_back(library_name_in(path) == library.name
                           ? msg("library.elsewhere", {library.name, path})
                           : msg("library.equivalent", {library.name, path}));
  }
  for (const MistypedEntry& entry : snapshot.search.mistyped) {
    if (std::ranges::any_of(
            copies, [&](const Copy* copy) { return paths::same(paths::parent(copy->path), entry.meant); })) {
      evidence.push_back(msg("library.mistyped", {entry.variable, entry.entry, entry.meant}));
    }
  }
  if (!found_by_new_terminal(snapshot, {&library}).empty())
    evidence.push_back(msg("library.newer", {library_variable(snapshot.platform)}));
  if (!copies.empty()) return evidence;
  const Copy* same_name =
      first_where(snapshot.search.copies, [&](const Copy& copy) { return copy.soname == library.name; });
  const Copy* other = first_where(snapshot.search.copies, [&](const Copy& copy) {
    return !copy.borrowed && component_of(copy.soname) == library.component;
  });
  if (same_name != nullptr && same_name->borrowed) {
    evidence.push_back(msg("library.borrowed", {library.name, same_name->path}));
  } else if (same_name != nullptr) {
    evidence.push_back(msg("library.other-generation",
                           {library.name, same_name->path, std::to_string(same_name->generation)}));
  } else if (other != nullptr) {
    evidence.push_back(
        msg("library.other-version", {library.name, other->soname, paths::parent(other->path)}));
  } else {
    evidence.push_back(msg("library.nowhere", {library.name}));
  }
  return evidence;
}

Actions open_page(const Snapshot& snapshot, const std::string& address) {
  return by_hand({{snapshot.on_windows() ? "explorer" : "xdg-open", address}});
}

Fix driver_fix(const Snapshot& snapshot, const std::string& least_version) {
  const Messages driver = {least_version.empty() ? msg("driver.name")
                                                 : msg("driver.at-least", {least_version})};
  if (!snapshot.on_windows()) return {msg("fix.driver.install", driver), by_hand({{"nvidia-smi"}})};
  return {msg("fix.driver.download", driver), open_page(snapshot, "https://www.nvidia.com/drivers")};
}

std::vector<Fix> visual_cpp_fixes(const Snapshot& snapshot) {
  return {{msg("fix.visual-cpp"),
           by_hand({{"winget", "install", "--exact", "--id", "Microsoft.VCRedist.2015+.x64"}})},
          {msg("fix.visual-cpp.download"),
           open_page(snapshot, "https://learn.microsoft.com/cpp/windows/latest-supported-vc-redist")}};
}

Fix set_aside_fix(const Snapshot& snapshot, const Strings& files) {
  const bool needs_rights = std::ranges::any_of(files, [&](const std::string& path) {
    return paths::is_within(path, value_of(snapshot.variables.values, "SYSTEMROOT")) ||
           paths::is_within(path, value_of(snapshot.variables.values, "PROGRAMFILES"));
  });
  const Messages names = {listed(files, 2)};
  Fix fix{needs_rights ? msg("fix.set-aside.elevated", names) : msg("fix.set-aside", names)};
  for (const std::string& path : files) fix.actions.emplace_back(SetAside{path});
  return fix;
}

}  // namespace gpuvigil
