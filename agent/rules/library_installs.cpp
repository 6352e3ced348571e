// Installs the NVIDIA libraries that a framework lacks: from conda, from NVIDIA's wheels, or by hand.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "frameworks/tables.hpp"
#include "rules/exposing.hpp"
#include "rules/library_fixes.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

std::string conda_library_folder(const std::string& prefix) {
  return paths::join(prefix, paths::is_windows(prefix) ? "Library/bin" : "lib");
}

bool searches_conda(const Snapshot& snapshot, const Framework& framework) {
  return snapshot.environment.kind == EnvironmentKind::Conda &&
         paths::among(framework.search_folders, conda_library_folder(snapshot.environment.prefix));
}

/// A folder for libraries that must not mix with those of the environment's other packages.
std::string private_folder(const Snapshot& snapshot, const Framework& framework) {
  const bool shared_prefix =
      snapshot.environment.kind == EnvironmentKind::System || snapshot.python.windows.packaged;
  return paths::join(
      shared_prefix ? paths::parent(paths::parent(framework.folder)) : snapshot.environment.prefix,
      "cuda-" + framework.cuda_version);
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
    } else if (family == "nccl" || cuda[0] >= 12) {
      wanted.push_back({conda_package_of(family)});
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
    const Version ceiling = cudnn_ceiling(snapshot);
    return Version(package.version)[0] == built[0] && Version(package.version) >= built &&
           (ceiling.empty() || Version(package.version) < ceiling);
  };
  if (searches_conda(snapshot, framework)) {
    if (const Package* package = first_where(snapshot.conda_packages, fits)) return package;
  }
  return first_where(snapshot.packages, [&](const Package& each) {
    return each.name == nvidia_wheel(library.component, Version(generation)[0], snapshot.platform).name &&
           fits(each);
  });
}

Actions install_wheels(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries) {
  const int major = Version(framework.cuda_version)[0];
  const std::string generation = "-cu" + std::to_string(major);
  const Strings families = families_of(libraries);
  const Version ceiling = cudnn_ceiling(snapshot);
  // Wheels of another generation share their folders with these, and another framework may need them.
  const bool clash = std::ranges::any_of(snapshot.packages, [&](const Package& each) {
    if (!each.name.starts_with("nvidia-")) return false;
    // A cuDNN that is too new for the GPU serves nobody.
    if (each.name.starts_with("nvidia-cudnn-cu") && has(families, "cudnn") &&
        (!each.name.ends_with(generation) || ceiling.empty() || Version(each.version) < ceiling))
      return true;
    if (major >= 13) return false;
    return matches("*-cu1*", each.name) && !each.name.ends_with(generation);
  });
  const bool has_wheels = std::ranges::any_of(
      snapshot.packages, [](const Package& each) { return matches("nvidia-*-cu1*", each.name); });
  const std::string site = clash ? private_folder(snapshot, framework) : paths::parent(framework.folder);

  const auto folder_of = [&](const std::string& family) {
    return paths::join(site, nvidia_wheel(family, major, snapshot.platform).folder);
  };
  std::vector<Requirement> wanted;
  Strings folders;
  for (const std::string& family : families) {
    // From CUDA 13 on, only its version ties a wheel to a generation. It is that in the library's name.
    std::string suffix = major >= 13 ? library_suffix(family, Version(framework.cuda_version)) : ".";
    const std::string name = nvidia_wheel(family, major, snapshot.platform).name;
    for (const Library* library : name.starts_with("tensorrt") ? libraries : Libraries()) {
      if (family_of(library->component) == family) suffix = Version(suffix_of(library->name)).text(1);
    }
    // On Windows, CUPTI's name changed with each minor version up to 13.4.
    const Library* cupti = family == "cupti" && snapshot.on_windows() ? framework.library(family) : nullptr;
    const Version release = cupti != nullptr && major >= 12 ? cuda_of_cupti(cupti->name) : Version("");
    if (release.size() > 1 || release[0] == 13) {
      wanted.push_back({name, release.size() > 1 ? "==" + release.text(2) + ".*" : ">=13.5,<14"});
    } else if (std::ranges::find(wanted, name, &Requirement::name) == wanted.end())
      wanted.push_back({name, family == "cudnn"       ? cudnn_range(framework)
                              : contains(suffix, ".") ? ""
                                                      : "==" + suffix + ".*"});
    add_once(folders, folder_of(family));
  }
  std::erase_if(folders,
                [&](const std::string& folder) { return paths::among(framework.search_folders, folder); });
  const auto to_link = [&](const char* family) { return has(folders, folder_of(family)); };
  if (major == 12 && (to_link("cusolver") || to_link("cusparse") || to_link("cufft")))
    folders.push_back(folder_of("nvJitLink"));
  if (!framework.cuda_extra.empty() && !has_wheels && has(families, "cudart")) {
    wanted = {{framework.package + "[" + framework.cuda_extra + "]", "==" + framework.version}};
  }

  Actions actions = {InstallPackages{.installer = wheel_installer_of(snapshot, framework.package),
                                     .wanted = wanted,
                                     .folder = clash ? site : ""}};
  std::vector<Donor> donors;
  for (const std::string& folder : folders) add_donor(donors, folder, "");
  append(actions, expose(snapshot, framework, donors));
  for (const Library* library : libraries) {
    // The wheel for CUDA 11 is that of 11.8.
    const std::string file =
        library->component == "cupti" && major == 11 ? "libcupti.so.11.8" : library->soname;
    if (!library->soname.empty())
      append(actions,
             link_as(snapshot, framework, paths::join(folder_of(library->component), file), library->name));
  }
  // The wheel for CUDA 11 is that of 11.8, and CUPTI has the minor version in its name.
  if (const Library* cupti = framework.library("cupti"); has(families, "cupti") && generation == "-cu11" &&
                                                         cupti->soname.empty() &&
                                                         cupti->name != "libcupti.so.11.8") {
    const char* file = snapshot.on_windows() ? "cupti64_2022.3.0.dll" : "libcupti.so.11.8";
    append(actions, link_as(snapshot, framework, paths::join(folder_of("cupti"), file), cupti->name));
  }
  return actions;
}

/// All of it, so that the libraries match each other.
Actions install_private_toolkit(const Snapshot& snapshot, const Framework& framework) {
  const std::string folder = private_folder(snapshot, framework);
  const Strings families = framework.cudnn_version.empty() ? Strings() : Strings{"cudnn"};
  Actions actions = {
      CreateEnvironment{creator_for(snapshot, ""), folder, "", conda_requirements(framework, families)}};
  // cuBLAS needs cuBLASLt from CUDA 10.1 on, but looks beside itself for it only from 11.0 on.
  const Version cuda(framework.cuda_version);
  const std::vector<Donor> donors = {{conda_library_folder(folder), {"cu"}}};
  append(actions, cuda >= Version("10.1") && cuda[0] < 11 ? path_actions(snapshot, folders_of(donors))
                                                          : expose(snapshot, framework, donors));
  return actions;
}

}  // namespace

Fix install_libraries(const Snapshot& snapshot, const Framework& framework, const Libraries& libraries) {
  Fix fix;
  Libraries absent;
  Strings providers;
  std::vector<Requirement> declared;
  for (const Library* library : libraries) {
    const Package* provider = failed_provider(snapshot, framework, *library);
    const UnmetRequirement* unmet =
        first_where(snapshot.requirements.unmet, [&](const UnmetRequirement& each) {
          return each.root == framework.package && provides(each.dependency, library->component);
        });
    if (unmet != nullptr) {
      if (first_where(declared, [&](const Requirement& each) { return each.name == unmet->dependency; }) ==
          nullptr)
        declared.push_back({unmet->dependency, unmet->range});
    } else if (provider == nullptr) {
      absent.push_back(library);
    } else if (!has(providers, provider->name)) {
      providers.push_back(provider->name);
      append(fix.actions, reinstall(snapshot, *provider));
    }
  }
  if (!declared.empty())
    append(fix.actions, install(snapshot, wheel_installer_of(snapshot, framework.package), declared));
  if (absent.empty())
    return {declared.empty() ? msg("fix.reinstall", {listed(providers)})
                             : msg("fix.dependencies", {framework.label()}),
            fix.actions};

  const Version cuda(framework.cuda_version);
  const Strings families = families_of(absent);
  const bool only_cudnn = families == Strings{"cudnn"};
  const Message what = only_cudnn
                           ? "cuDNN " + Version(framework.cudnn_version).text(framework.exact_cudnn ? 2 : 1)
                           : msg("fix.install.cuda", {cuda.text(cuda >= Version("11.2") ? 1 : 2)});
  fix.summary = msg("fix.install", {what});
  if (cuda < Version("9.2") || cuda[0] > 13) {  // No package is known to have them.
    return {msg("fix.download", {what}),
            open_page(snapshot, only_cudnn ? "https://developer.nvidia.com/rdp/cudnn-archive"
                                           : "https://developer.nvidia.com/cuda-toolkit-archive")};
  }
  const bool conda_has_all = std::ranges::none_of(
      families, [&](const std::string& family) { return conda_package_of(family).empty(); });
  if (searches_conda(snapshot, framework) && conda_has_all) {
    append(fix.actions,
           install(snapshot, conda_installer(snapshot), conda_requirements(framework, families)));
  } else if (cuda >= Version("11.1")) {
    append(fix.actions, install_wheels(snapshot, framework, absent));
  } else {
    append(fix.actions, install_private_toolkit(snapshot, framework));
  }
  return fix;
}

}  // namespace gpuvigil
