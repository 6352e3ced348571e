// A folder that holds other software never goes on a search path that is shared, and no fix leans on
// another environment's libraries.
#include "rules/library_fixes.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/tables.hpp"
#include "messages/messages.hpp"
#include "rules/exposing.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

bool is_asked_for(const Library& library, const Copy& copy) {
  return std::ranges::any_of(library.attempts, [&](const Resolution& attempt) {
    return attempt.name == library_name_in(copy.path);
  });
}

bool ignores_path(const Snapshot& snapshot, bool on_import) {
  return snapshot.python.windows.packaged ||
         (snapshot.on_windows() && on_import && Version(snapshot.python.version) >= Version("3.8"));
}

/// The copies that were chosen for some libraries.
struct Selection {
  std::vector<Donor> donors;
  Actions renames;  ///< For those that lie under another name.
  Strings renamed;
  bool linked = false;  ///< Some are needed on import.

  Strings folders() const { return folders_of(donors); }
  bool crowded() const {
    return std::ranges::any_of(donors, [](const Donor& each) { return !each.families.empty(); });
  }
  bool from_wheels() const {
    return std::ranges::all_of(
        donors, [](const Donor& each) { return contains(paths::folded(each.folder), "/site-packages/"); });
  }
};

Selection select_copies(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries) {
  Selection chosen;
  for (const Library* library : libraries) {
    const std::vector<const Copy*> copies = usable_copies(snapshot, *library);
    chosen.linked = chosen.linked || library->need == Need::Import;
    // Libraries of one installation belong together.
    const auto* chosen_before = first_where(
        copies, [&](const Copy* copy) { return has(chosen.folders(), paths::parent(copy->path)); });
    const Copy& copy = chosen_before != nullptr ? **chosen_before : *copies.front();
    if (is_asked_for(*library, copy)) {
      add_donor(chosen.donors, paths::parent(copy.path), copy.crowded ? family_of(library->component) : "");
    } else {
      append(chosen.renames, link_as(snapshot, framework, copy.path, library->name));
      chosen.renamed.push_back(library->name);
      // What it opens in turn is looked for beside the link.
      if (!library->soname.empty())
        add_donor(chosen.donors, paths::parent(copy.path), family_of(library->component));
    }
  }
  return chosen;
}

/// A linked library looks for these beside the link, no longer beside its file.
void add_helpers(const Snapshot& snapshot, const Framework& framework, std::vector<Donor>& donors) {
  for (const char* helper : {"nvJitLink", "nvrtc"}) {
    const Copy* copy = first_where(snapshot.search.copies, [&](const Copy& each) {
      return !each.borrowed && component_of(each.soname) == helper &&
             Version(suffix_of(each.soname)) == Version(Version(framework.cuda_version).text(1));
    });
    if (copy != nullptr) add_donor(donors, paths::parent(copy->path), copy->crowded ? helper : "");
  }
}

std::vector<Fix> point_on_linux(const Snapshot& snapshot, const Framework& framework, const Selection& chosen,
                                const std::vector<Donor>& to_link) {
  std::vector<Fix> fixes;
  if (links_can_serve(snapshot, framework, chosen.donors) || !chosen.renames.empty()) {
    fixes.push_back({msg("fix.link", {framework.title}), expose(snapshot, framework, to_link)});
    append(fixes.back().actions, chosen.renames);
  }
  if (!chosen.donors.empty() && chosen.renamed.empty() && (!chosen.crowded() || fixes.empty())) {
    const Messages names = {listed(chosen.folders(), 2)};
    const Fix by_path{snapshot.tools.variables_file.empty() ? msg("fix.path.terminal", names)
                                                            : msg("fix.path.environment", names),
                      path_actions(snapshot, chosen.folders())};
    fixes.insert(chosen.from_wheels() ? fixes.end() : fixes.begin(), by_path);
  }
  return fixes;
}

std::vector<Fix> point_on_windows(const Snapshot& snapshot, const Selection& chosen, const Strings& folders) {
  if (folders.empty()) return {{msg("fix.copy", {listed(chosen.renamed)}), chosen.renames}};
  std::vector<Fix> fixes = {{msg("fix.path.startup", {listed(folders, 2)}), path_actions(snapshot, folders)}};
  if (!ignores_path(snapshot, chosen.linked) && !chosen.crowded() && !chosen.from_wheels()) {
    fixes.insert(fixes.begin(),
                 {msg("fix.path.user", {listed(folders, 2)}), {EditDllPath{DllPathEdit::Add, folders}}});
  }
  for (Fix& fix : fixes) append(fix.actions, chosen.renames);
  return fixes;
}

/// The fixes that use copies on disk. The last is for this environment alone, if any is.
std::vector<Fix> point_to_copies(const Snapshot& snapshot, const Framework& framework,
                                 const Libraries& libraries) {
  const Selection chosen = select_copies(snapshot, framework, libraries);
  std::vector<Donor> with_helpers = chosen.donors;
  if (!with_helpers.empty() && families_of(libraries) != Strings{"cupti"})
    add_helpers(snapshot, framework, with_helpers);
  return snapshot.on_windows() ? point_on_windows(snapshot, chosen, folders_of(with_helpers))
                               : point_on_linux(snapshot, framework, chosen, with_helpers);
}

Fix restart_terminal(const Snapshot& snapshot, const Strings& folders) {
  return {msg("fix.restart"),
          {EditVariable{"", library_variable(snapshot.platform), VariableEdit::Append, folders}}};
}

/// Where the environment has copies of its own that others hide, they only need to come first.
std::vector<Fix> unshadow(const Snapshot& snapshot, const Libraries& wrong) {
  Strings folders;
  for (const Library* library : wrong) {
    const Resolution& result = library->result();
    const std::string hidden = result.fault ? result.fault->hidden : "";
    const Copy* own = first_where(result.shadowed, [&](const Copy& each) {
      return paths::is_within(each.path, snapshot.environment.prefix);
    });
    const std::string better = hidden.empty() && own != nullptr ? own->path : hidden;
    if (!contains(better, "/site-packages/nvidia/")) return {};
    add_once(folders, paths::parent(better));
  }
  std::vector<Fix> fixes = take_off_path(snapshot, paths::parent(wrong.front()->result().path));
  if (!fixes.empty() && !snapshot.tools.variables_file.empty()) {
    fixes.insert(fixes.begin(), {msg("fix.path.first", {listed(folders, 2)}),
                                 path_actions(snapshot, folders, VariableEdit::Prepend)});
  }
  return fixes;
}

/// Two dependencies of cuDNN 8 that do not come with it.
std::vector<Fix> supply_dependency(const Snapshot& snapshot, const Framework& framework,
                                   const Libraries& wrong) {
  const std::optional<LinkFault>& fault = wrong.front()->result().fault;
  if (!fault || fault->kind != FaultKind::Missing) return {};
  if (fault->name == "libcuda.so") {  // WSL 2 lists only libcuda.so.1 in the loader's cache.
    const std::string folder = paths::join(snapshot.environment.prefix, "driver-link");
    Fix fix{msg("fix.driver.link"),
            {MakeFolder{folder}, LinkFile{paths::join(snapshot.machine.driver.found_in, "libcuda.so.1"),
                                          folder + "/libcuda.so"}}};
    append(fix.actions, path_actions(snapshot, {folder}));
    return {fix};
  }
  if (lower(fault->name) != "zlibwapi.dll") return {};
  if (snapshot.environment.kind == EnvironmentKind::Conda)
    return {{msg("fix.install", {"zlib"}), install(snapshot, conda_installer(snapshot), {{"zlib-wapi"}})}};
  const NvidiaWheel wheel = nvidia_wheel("cudnn", Version(framework.cuda_version)[0], snapshot.platform);
  Fix fix{msg("fix.cudnn.zlib"),
          install(snapshot, wheel_installer_of(snapshot, framework.package), {{wheel.name, ">=8.9.5,<9"}})};
  append(fix.actions, path_actions(snapshot, {paths::join(paths::parent(framework.folder), wheel.folder)}));
  return {fix};
}

/// Nothing can be put ahead of the program's folder and System32, so a wrong file there has to go.
std::vector<Fix> replace_on_windows(const Snapshot& snapshot, const Framework& framework,
                                    const Libraries& wrong) {
  Libraries still_wanted;
  Strings files;
  for (const Library* library : wrong) {
    const Resolution& result = library->result();
    if (result.fault && is_visual_cpp_runtime(result.fault->name)) return visual_cpp_fixes(snapshot);
    const std::string folder = paths::parent(result.path);
    const bool ahead = paths::same(folder, paths::parent(snapshot.python.windows.program)) ||
                       paths::is_within(folder, value_of(snapshot.variables.values, "SYSTEMROOT"));
    if (ahead) files.push_back(result.path);
    if (!ahead || result.shadowed.empty()) still_wanted.push_back(library);
  }
  Fix set_aside = set_aside_fix(snapshot, files);
  if (still_wanted.empty()) return {set_aside};
  const bool installed_here = std::ranges::all_of(still_wanted, [&](const Library* library) {
    return paths::is_within(library->result().path, snapshot.environment.prefix);
  });
  Fix fix = installed_here && files.empty() ? install_libraries(snapshot, framework, still_wanted)
                                            : supply(snapshot, framework, still_wanted).back();
  if (files.empty()) return {fix};
  append(set_aside.actions, fix.actions);
  return {{msg("undo.and", {set_aside.summary, fix.summary}), set_aside.actions}};
}

}  // namespace

Strings families_of(const Libraries& libraries) {
  Strings families;
  for (const Library* library : libraries) add_once(families, family_of(library->component));
  return families;
}

Strings found_by_new_terminal(const Snapshot& snapshot, const Libraries& missing) {
  Strings folders;
  for (const Library* library : missing) {
    const std::vector<const Copy*> copies = usable_copies(snapshot, *library);
    const auto* copy = first_where(copies, [&](const Copy* each) {
      return is_asked_for(*library, *each) &&
             paths::among(snapshot.search.newer_folders, paths::parent(each->path));
    });
    if (copy == nullptr || ignores_path(snapshot, library->need == Need::Import) ||
        !library->result().path.empty())
      return {};
    add_once(folders, paths::parent((*copy)->path));
  }
  return folders;
}

std::vector<const Copy*> usable_copies(const Snapshot& snapshot, const Library& library) {
  const std::string shipped_as = library.soname.empty() ? library.name : library.soname;
  const std::string wanted_major = library.component == "cupti" ? cuda_of_cupti(shipped_as).text(1) : "";
  const Framework* user = first_where(snapshot.frameworks, [&](const Framework& each) {
    return each.library(library.component) == &library;
  });
  const int generation = user != nullptr ? Version(user->cuda_version)[0] : 0;
  std::vector<const Copy*> exact;
  std::vector<const Copy*> equivalent;
  for (const Copy& copy : snapshot.search.copies) {
    const std::string name = library_name_in(copy.path);
    const std::string soname = copy.soname.empty() ? name : copy.soname;
    if (paths::same(copy.path, library.result().path) || component_of(name) != library.component) continue;
    if (copy.borrowed || (copy.generation != 0 && generation != 0 && copy.generation != generation)) continue;
    // CUPTI is opened by name and its calls are looked up, so any release of the same major serves.
    const bool same_cupti = library.component == "cupti" && cuda_of_cupti(soname).text(1) == wanted_major;
    if (soname != shipped_as && !same_cupti) continue;
    (is_asked_for(library, copy) ? exact : equivalent).push_back(&copy);
  }
  std::ranges::stable_partition(
      exact, [&](const Copy* copy) { return library_name_in(copy->path) == library.name; });
  append(exact, equivalent);
  return exact;
}

std::vector<Fix> supply(const Snapshot& snapshot, const Framework& framework, const Libraries& missing) {
  if (const Strings folders = found_by_new_terminal(snapshot, missing); !folders.empty())
    return {restart_terminal(snapshot, folders)};
  Libraries on_disk;
  Libraries absent;
  for (const Library* library : missing) {
    (usable_copies(snapshot, *library).empty() ? absent : on_disk).push_back(library);
  }
  std::vector<Fix> fixes =
      on_disk.empty() ? std::vector<Fix>() : point_to_copies(snapshot, framework, on_disk);
  if (fixes.empty()) return {install_libraries(snapshot, framework, missing)};
  if (absent.empty()) return fixes;
  Fix both = install_libraries(snapshot, framework, absent);
  both.summary = msg("fix.both", {both.summary});
  append(both.actions, (snapshot.on_windows() ? fixes.back() : fixes.front()).actions);
  return {both};
}

std::vector<Fix> replace(const Snapshot& snapshot, const Framework& framework, const Libraries& wrong) {
  if (auto fixes = supply_dependency(snapshot, framework, wrong); !fixes.empty()) return fixes;
  if (snapshot.on_windows()) return replace_on_windows(snapshot, framework, wrong);
  if (auto fixes = unshadow(snapshot, wrong); !fixes.empty()) return fixes;
  const bool packaged = std::ranges::all_of(wrong, [&](const Library* library) {
    return paths::is_within(library->result().path, snapshot.environment.prefix) &&
           snapshot.environment.kind != EnvironmentKind::System;
  });
  if (packaged) return {install_libraries(snapshot, framework, wrong)};

  // The file may serve other programs, so it stays. What is linked here has to be searched before it.
  Fix fix = supply(snapshot, framework, wrong).back();
  if (framework.link_folder.empty() || snapshot.tools.variables_file.empty()) return {fix};
  const auto position = [&](const std::string& folder) {
    return std::ranges::find(framework.search_folders, folder);
  };
  const bool shadows = std::ranges::any_of(wrong, [&](const Library* library) {
    return position(paths::parent(library->result().path)) < position(framework.link_folder);
  });
  if (shadows) {
    append(fix.actions, path_actions(snapshot, {framework.link_folder}, VariableEdit::Prepend));
    fix.summary = msg("fix.in-front", {fix.summary});
  }
  return {fix};
}

}  // namespace gpuvigil
