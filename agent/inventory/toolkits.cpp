#include "inventory/toolkits.hpp"

#include "model/paths.hpp"
#include "model/version.hpp"

namespace gpuvigil {
namespace {

/// The toolkit that a folder of libraries or programs would belong to.
std::string root_above(const std::string& folder) {
  for (const char* inner : {"/extras/CUPTI/", "/targets/"}) {
    if (contains(folder, inner)) return before(folder, inner);
  }
  const std::string parent = paths::parent(paths::tidy(folder));
  return folder.ends_with("-linux-gnu") ? paths::parent(parent) : parent;
}

/// The real path of a versioned copy of the library in one of the folders.
std::string find_library(os::Disk& disk, const Strings& folders, const std::string& component) {
  for (const std::string& folder : folders) {
    for (const std::string& path : disk.glob(folder, "lib" + component + ".so.*")) {
      if (disk.is_file(path)) return disk.real_path(path);
    }
  }
  return {};
}

std::string toolkit_version(os::Disk& disk, const std::string& root, const std::string& runtime) {
  const std::string in_json =
      after(after(after(disk.text(root + "/version.json"), "\"cuda\""), "\"version\""), "\"");
  for (const std::string& text : {in_json, after(disk.text(root + "/version.txt"), "CUDA Version "),
                                  suffix_of(paths::name(runtime)), after(paths::name(root), "cuda-")}) {
    if (const Version version(text); !version.empty())
      return version.text(std::min<size_t>(version.size(), 2));
  }
  return "unknown";
}

}  // namespace

Strings toolkit_library_folders(os::Disk& disk, const std::string& root) {
  Strings folders = {root + "/lib64", root + "/lib"};
  for (const std::string& target : disk.glob(root + "/targets", "*/")) folders.push_back(target + "/lib");
  append(folders, disk.glob(root + "/lib", "*-linux-gnu"));
  folders.push_back(root + "/extras/CUPTI/lib64");
  return folders;
}

std::vector<Toolkit> find_toolkits(os::Disk& disk, const StringMap& variables,
                                   const StringMap& cached_libraries, const std::string& home) {
  Strings roots;
  for (const std::string& parent : Strings{"/usr/local", "/opt", home})
    append(roots, disk.glob(parent, "cuda*"));
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"}) roots.push_back(value_of(variables, name));
  for (const std::string& folder : split(value_of(variables, "LD_LIBRARY_PATH"), ':')) {
    roots.push_back(root_above(folder));
  }
  const std::string compiler = disk.find_program("nvcc", value_of(variables, "PATH"));
  if (!compiler.empty()) roots.push_back(root_above(paths::parent(disk.real_path(compiler))));
  for (const auto& [name, path] : cached_libraries) {
    if (component_of(name) == "cudart") roots.push_back(root_above(paths::parent(disk.real_path(path))));
  }

  std::map<std::string, Toolkit> by_root;
  for (const std::string& candidate : roots) {
    if (!paths::is_absolute(candidate) || candidate == "/" || !disk.is_folder(candidate)) continue;
    const std::string root = disk.real_path(candidate);
    const Strings folders = toolkit_library_folders(disk, root);
    const std::string runtime = find_library(disk, folders, "cudart");
    if (runtime.empty() && !disk.is_file(root + "/bin/nvcc")) continue;
    by_root[root] = {.root = root,
                     .version = toolkit_version(disk, root, runtime),
                     .cudnn = suffix_of(paths::name(find_library(disk, folders, "cudnn"))),
                     .cupti = find_library(disk, folders, "cupti")};
  }
  std::vector<Toolkit> toolkits;
  toolkits.reserve(by_root.size());
  for (auto& each : by_root) toolkits.push_back(std::move(each.second));
  return toolkits;
}

std::string default_toolkit(os::Disk& disk) { return disk.real_path("/usr/local/cuda"); }

}  // namespace gpuvigil
