// Nothing says which of a package's binaries it loads, or what it preloads first. So a fault counts only if
// no such step could cure it: a library that no package has, or a symbol that none of its own files defines.
#include "frameworks/extensions.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"
#include "binary/elf.hpp"
#include "binary/library_file.hpp"
#include "inventory/packages.hpp"

namespace gpuvigil {
namespace {

struct PackageBinary {
  std::string path;
  bool links_cuda = false;
  std::string host;
};

std::string host_of_library(const std::string& name) {
  const std::string stem = name.starts_with("lib") ? name.substr(3) : lower(name);
  for (const FrameworkProfile& profile : framework_profiles()) {
    if (matches_any(profile.library_patterns, stem)) return profile.module;
  }
  return {};
}

/// "12.6" for libbitsandbytes_cuda126.so.
std::string cuda_release_in(const std::string& path) {
  std::string digits = Version(after(paths::name(path), "_cuda")).text(1);
  return digits.size() == 3 ? digits.insert(2, ".") : "";
}

class ExtensionFinder {
 public:
  explicit ExtensionFinder(Inspection& inspection) : inspection_(inspection), snapshot_(inspection.snapshot) {
    for (const Package& package : snapshot_.packages) {
      for (const std::string& file :
           files_[package.name] = binaries_of(inspection.details, snapshot_, package)) {
        shipped_.emplace(lower(paths::name(file)), paths::join(site_of(package), file));
      }
    }
  }

  std::vector<Extension> find() {
    std::vector<Extension> extensions;
    for (const Package& package : snapshot_.packages) {
      const auto is_part = [&](const Framework& each) {
        return each.package == package.name || has(each.owners, package.name) ||
               has(each.parts, package.name);
      };
      const bool is_toolkit = package.name.starts_with("nvidia-") &&
                              std::ranges::any_of(files_[package.name], [](const std::string& file) {
                                return !component_of(paths::name(file)).empty();
                              });
      // What is left of a package that has lost its module says nothing about what it needs.
      const bool is_gutted = std::ranges::any_of(snapshot_.integrity.lost_files, [&](const LostFiles& each) {
        return each.package == package.name && !each.module.empty();
      });
      if (is_toolkit || is_gutted || std::ranges::any_of(snapshot_.frameworks, is_part)) continue;
      if (auto extension = inspect(package)) extensions.push_back(std::move(*extension));
    }
    return extensions;
  }

 private:
  std::vector<PackageBinary> read_binaries(const Package& package) {
    std::vector<PackageBinary> binaries;
    for (const std::string& file : files_[package.name]) {
      PackageBinary binary{paths::tidy(paths::join(site_of(package), file))};
      const Strings needed = libraries_needed_by(inspection_.details, binary.path);
      for (const std::string& name : needed) {
        binary.links_cuda = binary.links_cuda || !has(Strings{"", "cuda"}, component_of(name));
        if (binary.host.empty()) binary.host = host_of_library(name);
      }
      if (!needed.empty()) binaries.push_back(std::move(binary));
    }
    return binaries;
  }

  std::optional<Extension> inspect(const Package& package) {
    std::vector<PackageBinary> binaries = read_binaries(package);
    if (std::ranges::none_of(binaries,
                             [](const PackageBinary& each) { return each.links_cuda || !each.host.empty(); }))
      return std::nullopt;
    Extension extension{.package = package.name};
    const std::string top = before(before(files_[package.name].front(), "/"), ".");
    for (const std::string& name : {replace_all(package.name, "-", "_"), top}) {
      if (extension.module.empty() &&
          inspection_.details.is_file(paths::join(site_of(package), name + "/__init__.py")))
        extension.module = name;
    }
    choose_host(package, binaries, extension);
    choose_variant(binaries, extension);
    Loader& loader = inspection_.processes.contains(extension.host) ? *inspection_.processes[extension.host]
                                                                    : inspection_.start("");
    for (const PackageBinary& binary : binaries) {
      const std::vector<Resolution> links = loader.import(binary.path);
      const bool is_module = contains(paths::name(binary.path), ".cp") || contains(binary.path, ".abi3.") ||
                             !paths::name(binary.path).starts_with("lib");
      if (links.front().loads() && is_module && !binary.path.ends_with(".dll"))
        extension.has_other_use = true;
      if (binary.links_cuda || !binary.host.empty()) note_fault(links, binaries, extension);
    }
    return extension;
  }

  void choose_host(const Package& package, const std::vector<PackageBinary>& binaries,
                   Extension& extension) const {
    const std::vector<Dependency> dependencies = dependencies_of(inspection_.details, package);
    for (const Framework& framework : snapshot_.frameworks) {
      const bool linked = std::ranges::any_of(
          binaries, [&](const PackageBinary& each) { return each.host == framework.module; });
      const bool required = std::ranges::any_of(dependencies, [&](const Dependency& each) {
        return each.name == framework.module && !contains(each.marker, "extra");
      });
      if (!linked && (!required || !extension.host.empty())) continue;
      extension.host = framework.module;
      extension.requires_host = required;
    }
  }

  /// Of binaries that come once for each CUDA release, only those of its host's are kept.
  void choose_variant(std::vector<PackageBinary>& binaries, Extension& extension) const {
    for (const PackageBinary& binary : binaries)
      add_once(extension.cuda_releases, cuda_release_in(binary.path));
    std::erase(extension.cuda_releases, "");
    if (extension.cuda_releases.size() < 2) extension.cuda_releases.clear();
    const Framework* host = snapshot_.framework(extension.host);
    std::erase_if(binaries, [&](const PackageBinary& each) {
      const std::string release = cuda_release_in(each.path);
      return !extension.cuda_releases.empty() && !release.empty() &&
             (host == nullptr || release != host->cuda_version);
    });
  }

  bool is_certain(const LinkFault& fault, const std::vector<PackageBinary>& binaries,
                  const Extension& extension) const {
    if (fault.kind == FaultKind::Missing) {
      const std::string host = host_of_library(fault.name);
      const auto [first, last] = shipped_.equal_range(lower(fault.name));
      const bool shipped = std::any_of(
          first, last, [&](const auto& each) { return inspection_.details.is_file(each.second); });
      return !shipped &&
             (host.empty() ? !has(Strings{"", "cuda"}, component_of(fault.name)) : host == extension.host);
    }
    if (fault.kind != FaultKind::Function || !fault.name.empty()) return true;
    const bool lacks_host = std::ranges::any_of(binaries, [&](const PackageBinary& each) {
      return !each.host.empty() && each.host != extension.host;
    });
    return !extension.host.empty() && !lacks_host &&
           std::ranges::none_of(binaries, [&](const PackageBinary& each) {
             const auto elf = ElfFile::open(inspection_.details, each.path);
             return elf && elf->defines(fault.detail.str());
           });
  }

  void note_fault(const std::vector<Resolution>& links, const std::vector<PackageBinary>& binaries,
                  Extension& extension) const {
    for (const Resolution& link : links) {
      const auto fault =
          link.path.empty() ? LinkFault{FaultKind::Missing, link.name, "", link.requester} : link.fault;
      // What goes wrong within its host is the host's own fault.
      if (!fault || std::ranges::none_of(binaries, [&](const PackageBinary& each) {
            return paths::same(each.path, fault->needed_by) || paths::same(each.path, fault->path);
          }))
        continue;
      if (!is_certain(*fault, binaries, extension)) continue;
      if (fault->kind == FaultKind::Missing && !component_of(fault->name).empty())
        add_once(extension.missing, library_name_in(fault->name));
      if (extension.fault) continue;
      extension.file = links.front().path;
      extension.fault = fault;
      extension.other_abi = fault->kind == FaultKind::Function && differs_in_abi(*fault, extension);
    }
  }

  /// libstdc++ has two kinds of std::string, and a function that takes one has another name under each.
  bool differs_in_abi(const LinkFault& fault, const Extension& extension) const {
    const Framework* host = snapshot_.framework(extension.host);
    const auto core =
        host != nullptr ? ElfFile::open(inspection_.details, host->folder + "/lib/libc10.so") : Error{};
    const auto own = ElfFile::open(inspection_.details, fault.needed_by);
    const auto is_new = [](const ElfFile& file) {
      return std::ranges::any_of(file.imports(), [](const ElfImport& each) {
        return contains(each.name, "St7__cxx1112basic_string");
      });
    };
    return core && own && is_new(*core) != is_new(*own) &&
           (contains(fault.detail.str(), "Ss") || contains(fault.detail.str(), "cxx11"));
  }

  Inspection& inspection_;
  const Snapshot& snapshot_;
  std::map<std::string, Strings> files_;
  std::multimap<std::string, std::string> shipped_;  ///< The paths of all binaries, by their names.
};

}  // namespace

std::vector<Extension> inspect_extensions(Inspection& inspection) {
  return ExtensionFinder(inspection).find();
}

}  // namespace gpuvigil
