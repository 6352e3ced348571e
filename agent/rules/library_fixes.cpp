// There are two ways to show a framework a library without touching any other environment: a link in
// a folder of its own that is on its run path, and LD_LIBRARY_PATH in the activation script. The link
// also works where nothing is activated, as in an editor; the variable is what people expect for a
// toolkit. A folder that holds other software is only linked from, and no fix leans on another
// environment's libraries.
#include "rules/library_fixes.hpp"

#include "model/messages.hpp"
#include "model/paths.hpp"
#include "model/version.hpp"
#include "rules/installers.hpp"

namespace gpuvigil {
namespace {

/// Libraries to take from one folder. With no families, all of them.
struct Donor {
  std::string folder;
  Strings families;
};

std::string family_of(const std::string& component) { return before(before(component, "_"), "Lt"); }

Strings families_of(const Libraries& libraries) {
  Strings families;
  for (const Library* library : libraries) add_once(families, family_of(library->component));
  return families;
}

void add_donor(std::vector<Donor>& donors, const std::string& folder, const std::string& only_family) {
  Donor* donor = first_where(donors, [&](const Donor& each) { return each.folder == folder; });
  if (donor == nullptr) donor = &donors.emplace_back(Donor{folder});
  if (!only_family.empty()) add_once(donor->families, only_family);
}

Strings folders_of(const std::vector<Donor>& donors) {
  Strings folders;
  for (const Donor& donor : donors) folders.push_back(donor.folder);
  return folders;
}

std::vector<Command> link_commands(const Framework& framework, const std::vector<Donor>& donors) {
  if (donors.empty()) return {};
  std::string line = "ln -sf";
  for (const Donor& donor : donors) {
    for (const std::string& family : donor.families.empty() ? Strings{""} : donor.families) {
      line += " " + shell_quote(donor.folder) + "/lib" + family + "*.so*";
    }
  }
  return {{"sh", "-c", line + " " + shell_quote(framework.link_folder + "/")}};
}

std::vector<Command> path_commands(const Snapshot& snapshot, const Strings& folders,
                                   Place place = Place::Last) {
  const std::string& script = snapshot.tools.activation_file;
  if (script.empty())
    return {extend_search_path(snapshot.tools.startup_file, "LD_LIBRARY_PATH", folders, place)};
  std::vector<Command> commands = {extend_search_path(script, "LD_LIBRARY_PATH", folders, place)};
  if (snapshot.environment.kind == EnvironmentKind::Conda) {
    commands.insert(commands.begin(), {"mkdir", "-p", paths::parent(script)});
  }
  return commands;
}

std::vector<Command> expose(const Snapshot& snapshot, const Framework& framework,
                            const std::vector<Donor>& donors) {
  if (donors.empty() || !framework.link_folder.empty()) return link_commands(framework, donors);
  return path_commands(snapshot, folders_of(donors));
}

/// The fixes that use copies on disk. Empty if there are none.
std::vector<Fix> point_to_copies(const Snapshot& snapshot, const Framework& framework,
                                 const Libraries& libraries) {
  std::vector<Donor> donors;
  std::vector<Command> renames;
  for (const Library* library : libraries) {
    const std::vector<const Copy*> copies = usable_copies(snapshot, *library);
    // Libraries of one installation belong together.
    const auto* chosen_before = first_where(
        copies, [&](const Copy* copy) { return has(folders_of(donors), paths::parent(copy->path)); });
    const Copy& copy = chosen_before != nullptr ? **chosen_before : *copies.front();
    const auto named = [&](const Resolution& attempt) { return attempt.name == paths::name(copy.path); };
    if (std::ranges::any_of(library->attempts, named)) {
      add_donor(donors, paths::parent(copy.path), copy.crowded ? family_of(library->component) : "");
    } else {
      append(renames, link_as(framework, copy.path, library->name));
    }
  }
  const Strings folders = folders_of(donors);
  const bool crowded = std::ranges::any_of(donors, [](const Donor& each) { return !each.families.empty(); });
  const bool own = std::ranges::all_of(
      folders, [&](const std::string& folder) { return contains(folder, "/site-packages/"); });

  // A linked library looks for these beside the link, no longer beside its file.
  const std::string generation = Version(framework.cuda_version).text(1);
  for (const char* helper : {"nvJitLink", "nvrtc"}) {
    const Copy* copy = first_where(snapshot.copies, [&](const Copy& each) {
      return !each.borrowed && paths::name(each.path) == "lib" + std::string(helper) + ".so." + generation;
    });
    if (copy != nullptr && !donors.empty() && families_of(libraries) != Strings{"cupti"}) {
      add_donor(donors, paths::parent(copy->path), copy->crowded ? helper : "");
    }
  }

  std::vector<Fix> fixes;
  if (!framework.link_folder.empty()) {
    fixes.push_back({say("fix.link", {framework.title}), link_commands(framework, donors)});
    append(fixes.back().commands, renames);
  }
  if (!folders.empty() && renames.empty() && (!crowded || fixes.empty())) {
    const Fix by_path{snapshot.tools.activation_file.empty()
                          ? say("fix.path.terminal", {listed(folders, 2)})
                          : say("fix.path.environment", {listed(folders, 2)}),
                      path_commands(snapshot, folders)};
    fixes.insert(own ? fixes.end() : fixes.begin(), by_path);
  }
  return fixes;
}

/// A folder for libraries that must not mix with those of the environment's other packages.
std::string private_folder(const Snapshot& snapshot, const Framework& framework) {
  const bool shared_prefix = snapshot.environment.kind == EnvironmentKind::System;
  return (shared_prefix ? paths::parent(paths::parent(framework.folder)) : snapshot.environment.prefix) +
         "/cuda-" + framework.cuda_version;
}

/// cuDNN of the same major version, and no older than the build's.
std::string cudnn_range(const Framework& framework) {
  const Version built(framework.cudnn_version);
  return ">=" + built.text(built.size()) + ",<" + std::to_string(built[0] + 1);
}

std::vector<Requirement> conda_requirements(const Framework& framework, const Strings& families) {
  const Version cuda(framework.cuda_version);
  const std::string later_minors = ">=" + cuda.text(2) + ",<" + std::to_string(cuda[0] + 1);
  std::vector<Requirement> wanted = {cuda[0] >= 12 ? Requirement{"cuda-version", "=" + cuda.text(1)}
                                     : cuda >= Version("11.2")
                                         ? Requirement{"cudatoolkit", later_minors}
                                         : Requirement{"cudatoolkit", "=" + cuda.text(2)}};
  for (const std::string& family : families) {
    if (family == "cudnn") {
      wanted.push_back({"cudnn", cudnn_range(framework)});
    } else if (family == "nccl") {
      wanted.push_back({"nccl"});
    } else if (cuda[0] >= 12) {
      wanted.push_back({(family == "cudart" || family == "cupti" ? "cuda-" : "lib") + lower(family)});
    }
  }
  return wanted;
}

/// The package that should have supplied the library, whose file must therefore be lost or damaged.
const Package* failed_provider(const Snapshot& snapshot, const Framework& framework, const Library& library) {
  const std::string generation = Version(framework.cuda_version).text(1);
  const auto fits = [&](const Package& package) {
    if (!provides(package.name, library.component) || contains(package.name, "frontend")) return false;
    if (family_of(library.component) != "cudnn") {
      return package.name != "cudatoolkit" || Version(package.version).text(1) == generation;
    }
    const Version built(framework.cudnn_version);
    return Version(package.version)[0] == built[0] && Version(package.version) >= built;
  };
  if (has(framework.search_folders, snapshot.environment.prefix + "/lib")) {
    if (const Package* package = first_where(snapshot.conda_packages, fits)) return package;
  }
  return first_where(snapshot.packages, [&](const Package& each) {
    return matches("nvidia-*-cu" + generation, each.name) && fits(each);
  });
}

std::vector<Command> install_wheels(const Snapshot& snapshot, const Framework& framework,
                                    const Libraries& libraries) {
  const std::string generation = "-cu" + Version(framework.cuda_version).text(1);
  const Strings families = families_of(libraries);
  // Wheels of another generation share their folders with these, and another framework may need them.
  const bool clash = std::ranges::any_of(snapshot.packages, [&](const Package& each) {
    if (!each.name.starts_with("nvidia-")) return false;
    if (each.name.starts_with("nvidia-cudnn-cu") && has(families, "cudnn")) return true;
    return matches("*-cu1*", each.name) && !each.name.ends_with(generation);
  });
  const bool has_wheels = std::ranges::any_of(
      snapshot.packages, [](const Package& each) { return matches("nvidia-*-cu1*", each.name); });
  const std::string site = clash ? private_folder(snapshot, framework) : paths::parent(framework.folder);

  std::vector<Requirement> wanted;
  Strings folders;
  for (const std::string& family : families) {
    const std::string wheel = family == "cudart"  ? "cuda_runtime"
                              : family == "cupti" ? "cuda_cupti"
                                                  : lower(family);
    wanted.push_back({"nvidia-" + replace_all(wheel, "_", "-") + generation,
                      family == "cudnn" ? cudnn_range(framework) : ""});
    folders.push_back(paths::join(site, "nvidia/" + wheel + "/lib"));
  }
  std::erase_if(folders, [&](const std::string& folder) { return has(framework.search_folders, folder); });
  const auto to_link = [&](const char* wheel) {
    return has(folders, paths::join(site, "nvidia/" + std::string(wheel) + "/lib"));
  };
  if (generation == "-cu12" && (to_link("cusolver") || to_link("cusparse") || to_link("cufft"))) {
    folders.push_back(site + "/nvidia/nvjitlink/lib");
  }
  if (!framework.cuda_extra.empty() && !has_wheels && has(families, "cudart")) {
    wanted = {{framework.package + "[" + framework.cuda_extra + "]", "==" + framework.version}};
  }

  std::vector<Command> commands = install(snapshot, wheel_installer_of(snapshot, framework.package), wanted,
                                          Install::Plain, clash ? Strings{"--target", site} : Strings());
  std::vector<Donor> donors;
  for (const std::string& folder : folders) add_donor(donors, folder, "");
  append(commands, expose(snapshot, framework, donors));
  // The wheel for CUDA 11 is that of 11.8, and CUPTI has the minor version in its name.
  if (const Library* cupti = framework.library("cupti");
      has(families, "cupti") && generation == "-cu11" && cupti->name != "libcupti.so.11.8") {
    append(commands, link_as(framework, site + "/nvidia/cuda_cupti/lib/libcupti.so.11.8", cupti->name));
  }
  return commands;
}

/// All of it, so that the libraries match each other.
std::vector<Command> install_private_toolkit(const Snapshot& snapshot, const Framework& framework) {
  const std::string folder = private_folder(snapshot, framework);
  Command create = {snapshot.tools.conda.empty() ? "conda" : snapshot.tools.conda,
                    "create",
                    "--yes",
                    "--prefix",
                    folder,
                    "--channel",
                    "conda-forge"};
  for (const Requirement& each : conda_requirements(framework, {"cudnn"}))
    create.push_back(each.name + each.range);
  std::vector<Command> commands = {create};
  append(commands, expose(snapshot, framework, {{folder + "/lib", {"cu"}}}));
  return commands;
}

}  // namespace

std::vector<const Copy*> usable_copies(const Snapshot& snapshot, const Library& library) {
  const std::string wanted_major = Version(suffix_of(library.name)).text(1);
  const Framework* user = first_where(snapshot.frameworks, [&](const Framework& each) {
    return each.library(library.component) == &library;
  });
  const int generation = user != nullptr ? Version(user->cuda_version)[0] : 0;
  std::vector<const Copy*> exact;
  std::vector<const Copy*> equivalent;
  for (const Copy& copy : snapshot.copies) {
    const std::string name = paths::name(copy.path);
    const std::string soname = copy.soname.empty() ? name : copy.soname;
    if (copy.path == library.result().path || component_of(name) != library.component) continue;
    if (copy.borrowed || (copy.generation != 0 && generation != 0 && copy.generation != generation)) continue;
    // CUPTI is opened by name and its calls are looked up, so any release of the same major serves.
    const bool same_cupti =
        library.component == "cupti" && Version(suffix_of(soname)).text(1) == wanted_major;
    if (soname != library.name && !same_cupti) continue;
    const bool named =
        std::ranges::any_of(library.attempts, [&](const Resolution& each) { return each.name == name; });
    (named ? exact : equivalent).push_back(&copy);
  }
  std::ranges::stable_partition(exact,
                                [&](const Copy* copy) { return paths::name(copy->path) == library.name; });
  append(exact, equivalent);
  return exact;
}

std::vector<Command> link_as(const Framework& framework, const std::string& file, const std::string& name) {
  if (framework.link_folder.empty()) return {};
  return {{"ln", "-sf", file, paths::join(framework.link_folder, name)}};
}

Fix install_libraries(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries) {
  Fix fix;
  Libraries absent;
  Strings providers;
  for (const Library* library : libraries) {
    const Package* provider = failed_provider(snapshot, framework, *library);
    if (provider == nullptr) {
      absent.push_back(library);
    } else if (!has(providers, provider->name)) {
      providers.push_back(provider->name);
      append(fix.commands, reinstall(snapshot, *provider));
    }
  }
  if (absent.empty()) return {say("fix.reinstall", {listed(providers)}), fix.commands};

  const Version cuda(framework.cuda_version);
  const Strings families = families_of(absent);
  const bool only_cudnn = families == Strings{"cudnn"};
  const std::string what =
      only_cudnn ? "cuDNN " + Version(framework.cudnn_version).text(framework.exact_cudnn ? 2 : 1)
                 : say("fix.install.cuda", {cuda.text(cuda >= Version("11.2") ? 1 : 2)});
  fix.summary = say("fix.install", {what});
  if (cuda < Version("9.2") || cuda[0] > 12) {  // No package is known to have them.
    return {say("fix.download", {what}),
            {{"xdg-open", only_cudnn ? "https://developer.nvidia.com/rdp/cudnn-archive"
                                     : "https://developer.nvidia.com/cuda-toolkit-archive"}}};
  }
  if (snapshot.environment.kind == EnvironmentKind::Conda &&
      has(framework.search_folders, snapshot.environment.prefix + "/lib")) {
    append(fix.commands, install(snapshot, Installer::Conda, conda_requirements(framework, families)));
  } else if (cuda >= Version("11.1")) {
    append(fix.commands, install_wheels(snapshot, framework, absent));
  } else {
    append(fix.commands, install_private_toolkit(snapshot, framework));
  }
  return fix;
}

std::vector<Fix> supply(const Snapshot& snapshot, const Framework& framework, const Libraries& missing) {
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
  both.summary = say("fix.both", {both.summary});
  append(both.commands, fixes.front().commands);
  return {both};
}

std::vector<Fix> replace(const Snapshot& snapshot, const Framework& framework, const Libraries& wrong) {
  const bool packaged = std::ranges::all_of(wrong, [&](const Library* library) {
    return paths::is_within(library->result().path, snapshot.environment.prefix) &&
           snapshot.environment.kind != EnvironmentKind::System;
  });
  if (packaged) return {install_libraries(snapshot, framework, wrong)};

  // The file may serve other programs, so it stays. What is linked here has to be searched before it.
  Fix fix = supply(snapshot, framework, wrong).back();
  if (framework.link_folder.empty() || snapshot.tools.activation_file.empty()) return {fix};
  const auto position = [&](const std::string& folder) {
    return std::ranges::find(framework.search_folders, folder);
  };
  const bool shadows = std::ranges::any_of(wrong, [&](const Library* library) {
    return position(paths::parent(library->result().path)) < position(framework.link_folder);
  });
  if (shadows) {
    append(fix.commands, path_commands(snapshot, {framework.link_folder}, Place::First));
    fix.summary = say("fix.in-front", {fix.summary});
  }
  return {fix};
}

}  // namespace gpuvigil
