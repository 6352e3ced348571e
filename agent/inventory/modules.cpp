#include "inventory/modules.hpp"

#include <set>

#include "base/paths.hpp"
#include "inventory/packages.hpp"
#include "model/dependency.hpp"

namespace gpuvigil {

namespace {

constexpr size_t most_targets = 12;  // For one package.
constexpr size_t most_entry_points = 4;

struct Module {
  bool has_code = false;
  bool is_importable = false;  ///< Otherwise it is a loose file in a folder without __init__.py.
};

/// The first package on the way to each file or, for a file in none, the first two parts of its name.
std::map<std::string, Module> modules_among(const std::vector<RecordedFile>& files) {
  std::set<std::string, std::less<>> packages;
  for (const RecordedFile& file : files) {
    if (file.path.ends_with("/__init__.py")) packages.insert(paths::parent(file.path));
  }
  std::map<std::string, Module> modules;
  for (const RecordedFile& file : files) {
    const std::string_view path = file.path;
    size_t end = path.find('/');
    const bool is_top = end == std::string_view::npos;
    if (is_top && path.starts_with("lib") && path.ends_with(".so") && !contains(path, ".cpython-")) continue;
    while (end != std::string_view::npos && !packages.contains(path.substr(0, end)))
      end = path.find('/', end + 1);
    const bool in_package = end != std::string_view::npos;
    if (!in_package) end = std::min(path.find('/', path.find('/') + 1), path.find('.', path.rfind('/') + 1));
    Module& module = modules[std::string(path.substr(0, end))];
    module.is_importable = is_top || in_package;
    module.has_code = module.has_code || file.size != "0";
  }
  std::map<std::string, Module> dotted;
  for (const auto& [path, module] : modules) {
    const std::string name = replace_all(path, "/", ".");
    if (!contains(path, ".") && is_module_name(name)) dotted[name] = module;
  }
  return dotted;
}

std::vector<RecordedFile> code_of(os::Disk& disk, const Snapshot& snapshot, const Package& package) {
  std::vector<RecordedFile> files;
  for (const char* pattern : {"*.py", snapshot.on_windows() ? "*.pyd" : "*.so"}) {
    if (const auto recorded = recorded_files(disk, package, pattern)) {
      append(files, *recorded);
    } else {
      for (const std::string& path : files_of(disk, package, pattern)) files.push_back({path});
    }
  }
  return files;
}

bool has_module(const std::vector<RecordedFile>& code, const std::string& module) {
  const std::string path = replace_all(module, ".", "/");
  return std::ranges::any_of(code, [&](const RecordedFile& file) {
    return file.path.starts_with(path + "/") || file.path.starts_with(path + ".");
  });
}

/// An editable install records no files, so its modules are those that it says it has, or that its name
/// suggests.
Strings editable_modules(os::Disk& disk, const Snapshot& snapshot, const EditableInstall& install) {
  const Package* package = snapshot.package(install.package);
  Strings names = lines_of(package != nullptr ? disk.text(package->record + "/top_level.txt") : "");
  const std::string guess = replace_all(install.package, "-", "_");
  const auto holds_guess = [&](const char* inner) {
    const std::string path = install.folder + inner + guess;
    return disk.is_folder(path) || disk.is_file(path + ".py");
  };
  if (names.empty() && (!install.exists || holds_guess("/") || holds_guess("/src/"))) names = {guess};
  std::erase_if(names, [](const std::string& name) { return !is_module_name(name); });
  return names;
}

class ModuleReader {
 public:
  ModuleReader(os::Disk& disk, const Snapshot& snapshot) : disk_(disk), snapshot_(snapshot) {}

  InstalledModules read() {
    for (const EditableInstall& install : snapshot_.outside.editables) {
      for (const std::string& name : editable_modules(disk_, snapshot_, install)) {
        add_once(found_.owners[name], install.package);
        add_once(found_.editable, name);
        add_target(install.package, name);
      }
    }
    for (const Package& package : snapshot_.packages) {
      const auto code = code_of(disk_, snapshot_, package);
      if (std::ranges::find(snapshot_.outside.editables, package.name, &EditableInstall::package) ==
          snapshot_.outside.editables.end())
        read_files(package, code);
      read_entry_points(package, code);
      if (!recorded_files(disk_, package, "*.pth").value_or(std::vector<RecordedFile>()).empty())
        found_.startup_hooks.push_back(package.name);
    }
    return std::move(found_);
  }

 private:
  void add_target(const std::string& package, const std::string& module) {
    const std::string top = top_module(module);
    if (normalise_name(top) != package && (top.starts_with('_') || is_stray_module(top))) return;
    if (contains(module, ".") && is_stray_module(after(module, "."))) return;
    if (!named_.insert(module).second) return;
    const bool is_framework = snapshot_.framework(module) != nullptr;
    found_.targets.push_back(
        {import_statement(module), module, is_framework ? TargetKind::Framework : TargetKind::Package});
  }

  void read_files(const Package& package, const std::vector<RecordedFile>& code) {
    const size_t known = found_.targets.size();
    for (const auto& [name, module] : modules_among(code)) {
      add_once(found_.owners[name], package.name);
      const bool has_room =
          found_.targets.size() < known + most_targets || normalise_name(name) == package.name;
      if (module.is_importable && module.has_code && has_room && !contains(name, "._"))
        add_target(package.name, name);
    }
  }

  /// A package such as TensorBoard is used through its command, which imports far more than its top level
  /// does. So does a plug-in that another package loads.
  void read_entry_points(const Package& package, const std::vector<RecordedFile>& code) {
    const size_t known = found_.targets.size();
    std::string section;
    for (const std::string& line : lines_of(disk_.text(package.record + "/entry_points.txt"))) {
      if (line.starts_with('[')) {
        section = trim(line, "[] ");
        if (!section.ends_with("_scripts")) add_once(found_.plugins, package.name);
        continue;
      }
      const std::string module = trim(before(after(line, "="), ":"));
      if (!is_module_name(module) || !has(owners_of(found_.owners, module), package.name) ||
          has(found_.editable, top_module(module)))
        continue;
      const bool is_command =
          section == "console_scripts" && normalise_name(trim(before(line, "="))) == package.name;
      // One that names an extra may need it, and a module __main__ may run as it is imported.
      const bool is_loaded = (section == "console_scripts" || has_host(section, package)) &&
                             !contains(line, "[") && !module.ends_with("__main__") &&
                             found_.targets.size() < known + most_entry_points;
      // With no colon, the host may read the last part as a class, as fsspec does.
      if ((is_command || is_loaded) && (contains(line, ":") || has_module(code, module)))
        add_target(package.name, module);
      for (Target& target : found_.targets)
        target.is_command = target.is_command || (is_command && target.module == module);
    }
  }

  /// Whether the package that a group is named for is installed, as for pytest11 or xarray.backends.
  bool has_host(const std::string& group, const Package& package) const {
    const std::string host = normalise_name(trim(before(before(group, "."), "_"), "0123456789"));
    return host != package.name && snapshot_.package(host) != nullptr;
  }

  os::Disk& disk_;
  const Snapshot& snapshot_;
  InstalledModules found_;
  std::set<std::string> named_;
};

}  // namespace

bool is_stray_module(const std::string& name) {
  static const Strings names = split(
      "test tests testing doc docs example examples benchmark benchmarks scripts bin build tools samples "
      "demo setup conftest sitecustomize",
      ' ');
  return has(names, lower(name));
}

bool awaits_extra(os::Disk& disk, const Snapshot& snapshot, const Target& target) {
  if (!target.fails()) return false;
  const bool declines = target.failure()->type == "SystemExit";  // With advice, and no error to go by.
  if (!declines && target.failure()->lack != Lack::Module) return false;
  const std::string wanted = normalise_name(top_module(target.failure()->module));
  const auto would_bring_it = [&](const Dependency& each) {
    return contains(each.marker, "extra") && (declines || contains(each.name, wanted)) &&
           snapshot.package(each.name) == nullptr;
  };
  return std::ranges::any_of(snapshot.owners_of(target.module), [&](const std::string& owner) {
    const Package* package = snapshot.package(owner);
    return package != nullptr && std::ranges::any_of(dependencies_of(disk, *package), would_bring_it);
  });
}

InstalledModules read_modules(os::Disk& disk, const Snapshot& snapshot) {
  return ModuleReader(disk, snapshot).read();
}

}  // namespace gpuvigil
