// `gpuvigil why`: the search for one library or Python module.
#include "app/environment_details.hpp"
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "cli/why_module.hpp"
#include "inventory/modules.hpp"
#include "inventory/permissions.hpp"
#include "inventory/terminal.hpp"
#include "loader/loader.hpp"
#include "model/dependency.hpp"
#include "model/json.hpp"
#include "rules/rule.hpp"
#include "scan/scan.hpp"

namespace gpuvigil {
namespace {

struct Explanation {
  std::string environment;
  std::string asker;
  Resolution resolution;
  Messages remarks;
};

bool is_meant(const std::string& typed, const Library& library) {
  const std::string wanted = lower(typed);
  return wanted == lower(library.component) || wanted == "lib" + lower(library.component) ||
         std::ranges::any_of(library.attempts,
                             [&](const Resolution& each) { return lower(each.name) == wanted; });
}

bool may_be_module(const std::string& typed) {
  return is_module_name(typed) && !contains(typed + ".", ".so.") && !lower(typed).ends_with(".dll");
}

/// For the name of a package whose modules are called otherwise, the first of those. Else the name itself.
std::string name_meant(const Snapshot& snapshot, const std::string& typed) {
  const std::string package = normalise_name(typed);
  if (snapshot.package(package) == nullptr) return typed;
  const InstalledModules installed = read_modules(os::real_disk(), snapshot);
  if (installed.owners.contains(typed)) return typed;
  Strings modules;
  for (const auto& [module, owners] : installed.owners) {
    if (has(owners, package)) modules.push_back(module);
  }
  return modules.empty() ? typed : std::ranges::min(modules, {}, [&](const std::string& module) {
    return std::tuple(normalise_name(module) != package, module.starts_with('_') || is_stray_module(module));
  });
}

std::vector<Explanation> searches_for(const Snapshot& snapshot, const std::string& typed) {
  const std::string& path = snapshot.environment.path;
  std::vector<Explanation> explanations;
  std::string caller;
  for (const Framework& framework : snapshot.frameworks) {
    for (const Library& library : framework.libraries) {
      if (library.need == Need::Driver) caller = library.result().requester;
      if (!is_meant(typed, library)) continue;
      for (const Resolution& attempt : library.attempts)
        explanations.push_back({path, framework.label(), attempt});
      explanations.back().remarks = remarks_on(snapshot, library);
    }
  }
  if (explanations.empty()) {
    // No framework asks for it by that name. It is looked for as one would, or else as Python would.
    const auto loader = start_python(os::real_disk(), snapshot);
    if (!caller.empty()) loader->import(caller);
    const bool complete = contains(lower(typed), snapshot.on_windows() ? ".dll" : ".so");
    const std::string stem = !snapshot.on_windows() && typed.starts_with("lib") ? typed.substr(3) : typed;
    const std::string name = complete ? typed : library_file(snapshot.platform, stem, "");
    // What keeps a framework from being imported is looked for as Python looks for it.
    const bool linked =
        snapshot.on_windows() && std::ranges::any_of(snapshot.frameworks, [&](const Framework& each) {
          return each.import_fault && lower(each.import_fault->name) == lower(name);
        });
    const Library library{.attempts = {linked ? loader->import(name).front() : loader->open(name, caller)}};
    explanations.push_back({path, "", library.result()});
    if (library.result().fault) explanations.back().remarks = {load_problem(snapshot, library)};
  }
  if (!snapshot.variables.doubt.empty()) explanations.back().remarks.push_back(snapshot.variables.doubt);
  return explanations;
}

void print_explanation(const Explanation& explanation) {
  const Resolution& resolution = explanation.resolution;
  print(resolution.name + (explanation.asker.empty() ? "" : ", for " + explanation.asker) + " in " +
            explanation.environment,
        Style::Bold);
  if (explanation.asker.empty())
    print("  No framework here is known to ask for it by that name.", Style::Dim);
  if (!resolution.requester.empty())
    print((explanation.asker.empty() ? "  looked for as by " : "  asked for by ") + resolution.requester,
          Style::Dim);
  for (const SearchStep& step : resolution.trace) {
    const std::array styles = {Style::Green, Style::Plain, Style::Dim, Style::Red, Style::Yellow};
    print("  " + padded(name_of(step.outcome), 10) + padded(name_of(step.source), 17) + step.path +
              (step.reason.empty() ? "" : " (" + step.reason.str() + ")"),
          styles.at(static_cast<size_t>(step.outcome)));
  }
  if (resolution.path.empty()) {
    print("  Not found.", Style::Red);
  } else {
    print("  Wins: " + resolution.path +
              (resolution.real_path == resolution.path ? "" : " -> " + resolution.real_path),
          Style::Bold);
  }
  for (const Message& remark : explanation.remarks) print("  " + remark.str());
}

Json as_json(const Explanation& explanation) {
  Json json = {{"environment", explanation.environment}};
  json.update(search_as_json(explanation.resolution));
  json["remarks"] = explanation.remarks;
  return json;
}

}  // namespace

Exit why(const Arguments& arguments) {
  const auto context = load_context();
  if (!context) return context.error();
  if (arguments.operand.empty())
    return Error{"name a library, such as libcudnn.so.8, or a module, such as numpy"};
  const Variables variables = inherited_variables();
  const Strings named = named_or_at_hand(arguments.environments);
  const auto environments = environments_meant(*context, arguments.environments);
  if (!environments) return environments.error();

  std::vector<Explanation> explanations;
  std::vector<ModuleExplanation> modules;
  for (const Environment& environment : *environments) {
    const Progress progress(say("progress.checking", {display_name(environment.path)}));
    const Snapshot snapshot =
        scan(scan_request(environment, Depth::Load, variables, context->settings)).snapshot;
    const std::string name = name_meant(snapshot, arguments.operand);
    if (named.empty() && snapshot.frameworks.empty() && !(snapshot.usage.has_targets && may_be_module(name)))
      continue;
    if (!snapshot.is_readable()) return cannot_read(snapshot);
    const std::vector<Explanation> searches = searches_for(snapshot, arguments.operand);
    const bool is_library = !searches.front().asker.empty() || !may_be_module(name);
    auto module = is_library ? Error{} : explain_module(*context, environment, name);
    if (module && name != arguments.operand)
      module->remarks.insert(module->remarks.begin(), msg("why.package", {arguments.operand, name}));
    // A name such as `yaml` can be both, and one that is neither has been looked for as both.
    const bool was_found =
        name == arguments.operand && (!searches.front().resolution.path.empty() ||
                                      !component_of(searches.front().resolution.name).empty());
    if (!is_library && !module && !was_found && !named.empty()) return module.error();
    if (is_library || was_found || !module || !module->is_known) append(explanations, searches);
    if (module && (module->is_known || !was_found)) modules.push_back(*module);
  }
  if (explanations.empty() && modules.empty())
    return Error{"no environment with a framework or a project was found; name one with --env"};

  Json searches = Json::array();
  for (const Explanation& explanation : explanations) {
    if (!arguments.json) print_explanation(explanation);
    searches.push_back(as_json(explanation));
  }
  for (const ModuleExplanation& explanation : modules) {
    if (!arguments.json) print_explanation(explanation);
    searches.push_back(as_json(explanation));
  }
  if (arguments.json) print_json(dump({{"schema", 1}, {"searches", searches}}, 2));
  return 0;
}

}  // namespace gpuvigil
