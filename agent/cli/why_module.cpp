#include "cli/why_module.hpp"

#include "base/paths.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "examine/examiner.hpp"
#include "inventory/permissions.hpp"
#include "inventory/terminal.hpp"
#include "inventory/variables.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"
#include "probe/target_probes.hpp"

namespace gpuvigil {

namespace {

/// Python puts the folder of the script first. That is taken to be this one or, from outside any, the
/// project's.
Strings script_folders(const Snapshot& snapshot) {
  const Strings& projects = snapshot.usage.projects;
  Strings folders = {os::current_folder()};
  if (!paths::is_within_any(os::current_folder(), projects)) append(folders, projects);
  return folders;
}

std::string source_of(const std::string& folder, const Snapshot& snapshot) {
  if (paths::among(snapshot.usage.projects, folder)) return "project";
  if (paths::same(folder, os::current_folder())) return "current folder";
  for (const std::string& entry : paths::split_list(value_of(snapshot.variables.values, "PYTHONPATH"))) {
    if (paths::same(paths::tidy(entry), folder)) return "PYTHONPATH";
  }
  if (!snapshot.tools.user_site.empty() &&
      paths::same(os::real_disk().real_path(folder), snapshot.tools.user_site))
    return "user site";
  if (paths::name(folder).ends_with("-packages")) return "site-packages";
  return paths::among(snapshot.python.site_folders, folder) ? ".pth file" : "Python";
}

Messages module_remarks(const ModuleExplanation& explanation, const Checkup& checkup) {
  const Snapshot& snapshot = checkup.snapshot;
  Messages remarks;
  std::vector<const ModulePlace*> copies;
  for (const ModulePlace& place : explanation.places) {
    if (place.outcome == SearchResult::Found || place.outcome == SearchResult::Shadowed)
      copies.push_back(&place);
  }
  if (copies.size() > 1 && copies.front()->source != "site-packages") {
    remarks = {msg("why.shadows", {copies.front()->file, copies.front()->source, copies[1]->file}),
               msg("shadow.reinstall", {top_module(explanation.module)})};
  }
  const Target* target = snapshot.sweep.target(import_statement(explanation.module));
  for (const Finding& finding : checkup.findings) {
    if (target == nullptr || !has(finding.trial.targets, target->statement) || finding.subject == "project")
      continue;
    remarks.push_back(msg("sentence", {finding.summary}));
    if (finding.cause)
      remarks.push_back(finding.cause->is_guess()
                            ? msg("why.cause.likely", {describe(finding.cause->changes, 3)})
                            : msg("why.cause", {describe(finding.cause->changes, 3)}));
    if (finding.code == Code::ImportNotTried) remarks.push_back(target->doubt());
  }
  const bool is_installed = copies.size() == 1 && !installed_part(copies.front()->file).empty();
  if (target != nullptr && target->works() && is_installed) remarks.push_back(msg("why.imports"));
  return remarks;
}

}  // namespace

Result<ModuleExplanation> explain_module(const Context& context, const Environment& environment,
                                         const std::string& module) {
  if (!environment.trusted)
    return Error{environment.path + " is not trusted, so its Python is not asked; name it with --env"};
  const Checkup checkup = Examiner(context, false)
                              .examine(environment, Depth::Run, inherited_variables(),
                                       {{import_statement(module), module, TargetKind::Package}});
  const Snapshot& snapshot = checkup.snapshot;
  if (!snapshot.is_readable()) return cannot_read(snapshot);
  const ProbeSetup setup{environment.python, snapshot.variables.values, "",
                         std::chrono::seconds(context.settings.load_timeout_seconds)};
  const auto search = probe_module(setup, module, script_folders(snapshot));
  if (!search) return Error{msg("why.no-python", {environment.python, search.error().message})};

  ModuleExplanation explanation{.environment = environment.path, .module = module, .file = search->file};
  bool found = false;
  for (const PathEntry& entry : search->entries) {
    const std::string file = entry.file.empty() ? entry.namespace_folder : entry.file;
    const bool wins = !file.empty() && file == search->top && !std::exchange(found, true);
    const SearchResult outcome = wins                  ? SearchResult::Found
                                 : !entry.file.empty() ? SearchResult::Shadowed
                                 : file.empty()        ? SearchResult::Absent
                                                       : SearchResult::Skipped;
    explanation.places.push_back({entry.folder, source_of(entry.folder, snapshot), file, outcome});
  }
  explanation.remarks = module_remarks(explanation, checkup);
  const Target* tried = snapshot.sweep.target(import_statement(module));
  explanation.loads = !search->file.empty() && (tried == nullptr || !tried->fails());
  explanation.is_known = !search->top.empty() || !snapshot.owners_of(module).empty();
  return explanation;
}

void print_explanation(const ModuleExplanation& explanation) {
  print("The module " + explanation.module + " in " + explanation.environment + ", along sys.path",
        Style::Bold);
  for (const ModulePlace& place : explanation.places) {
    const std::array styles = {Style::Green, Style::Plain, Style::Dim, Style::Red, Style::Yellow};
    print("  " + padded(name_of(place.outcome), 10) + padded(place.source, 17) + place.folder +
              (place.outcome == SearchResult::Skipped ? " (a folder without __init__.py)" : ""),
          styles.at(static_cast<size_t>(place.outcome)));
  }
  print(explanation.file.empty() ? "  Not found." : "  Wins: " + explanation.file,
        explanation.file.empty() ? Style::Red : Style::Bold);
  for (const Message& remark : explanation.remarks) print("  " + remark.str());
}

Json as_json(const ModuleExplanation& explanation) {
  Json trace = Json::array();
  for (const ModulePlace& place : explanation.places)
    trace.push_back({{"source", place.source},
                     {"path", place.folder},
                     {"outcome", place.outcome},
                     {"reason", ""},
                     {"file", place.file}});
  return {{"environment", explanation.environment},
          {"kind", "module"},
          {"name", explanation.module},
          {"requester", ""},
          {"path", explanation.file},
          {"real_path", explanation.file.empty() ? "" : os::real_disk().real_path(explanation.file)},
          {"loads", explanation.loads},
          {"trace", trace},
          {"remarks", explanation.remarks}};
}

}  // namespace gpuvigil
