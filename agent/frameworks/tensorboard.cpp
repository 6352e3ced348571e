#include "frameworks/tensorboard.hpp"

#include "base/paths.hpp"
#include "inventory/environment.hpp"

namespace gpuvigil {
namespace {

constexpr const char* native_module = "_pywrap_profiler_plugin";

/// The first of the folders that has the file; empty if none has.
std::string find_file(os::Disk& disk, const Strings& folders, const std::string& file) {
  for (const std::string& folder : folders) {
    if (std::string path = paths::join(folder, file); disk.is_file(path)) return path;
  }
  return {};
}

/// The plugin tries its own copy of the native module, and in some releases then TensorFlow's.
void inspect_plugin(os::Disk& disk, const Snapshot& snapshot, const Framework& tensorflow,
                    TensorBoard& tensorboard) {
  for (const char* name : {"xprof", "tensorboard-plugin-profile"}) {
    if (snapshot.package(name) != nullptr) tensorboard.plugin = name;
  }
  std::string converter;
  for (const std::string folder : {"xprof", "tensorboard_plugin_profile"}) {
    if (converter.empty())
      converter = find_file(disk, snapshot.python.site_folders, folder + "/convert/raw_to_tool_data.py");
  }
  const std::string code = disk.text(converter);
  if (!contains(code, "import " + std::string(native_module))) return;

  const std::string pattern = native_module + std::string(".*");
  Strings candidates = disk.glob(paths::parent(converter), pattern);
  append(candidates, disk.glob(paths::parent(paths::parent(converter)) + "/pywrap", pattern));
  std::erase_if(candidates, [](const std::string& path) { return path.ends_with(".pyi"); });
  if (!candidates.empty()) tensorboard.unloadable_extension = candidates.front();
  if (contains(code, "profiler.internal import " + std::string(native_module))) {
    append(candidates, disk.glob(tensorflow.folder + "/python/profiler/internal", pattern));
  }
  tensorboard.plugin_lacks_extension = std::ranges::none_of(candidates, [&](const std::string& path) {
    return path.ends_with(".py") || path.ends_with(snapshot.on_windows() ? ".pyd" : ".so");
  });
  if (!tensorboard.plugin_lacks_extension) tensorboard.unloadable_extension.clear();
}

/// The interpreter that a console script names: on its first line, or near the end of a launcher.
std::string interpreter_of(os::Disk& disk, const std::string& script) {
  const auto file = disk.open(script);
  if (!file) return {};
  constexpr std::uint64_t span = 4096;
  const bool launcher = paths::is_windows(script);
  const std::string text = file->read(launcher ? file->size() - std::min(file->size(), span) : 0, span);
  const size_t mark = launcher ? text.rfind("#!") : text.find("#!");
  std::string named = mark == std::string::npos ? "" : trim(before(text.substr(mark + 2), "\n"), " \r\"");
  if (paths::is_absolute(named) && lower(paths::name(named)).starts_with("python")) return named;
  return paths::join(paths::parent(script), launcher ? "python.exe" : "python");
}

void inspect_command(os::Disk& disk, const Snapshot& snapshot, const StringMap& terminal,
                     TensorBoard& tensorboard) {
  const auto is_this = [&](const std::optional<Environment>& found) {
    return found && paths::same(found->path, snapshot.environment.path);
  };
  const std::string path = value_of(terminal, "PATH");
  const std::string command = disk.find_program("tensorboard", path);
  const auto owner = identify_environment(disk, interpreter_of(disk, command));
  if (!owner || is_this(owner)) return;
  const Strings import_path = layout_of(disk, *owner, terminal, snapshot.tools.home).import_path;
  if (!find_file(disk, import_path, "tensorflow/__init__.py").empty()) return;
  tensorboard.command = command;
  tensorboard.command_owner = owner->path;
  tensorboard.active = is_this(identify_environment(disk, disk.find_program("python", path)));
}

}  // namespace

TensorBoard inspect_tensorboard(os::Disk& disk, const Snapshot& snapshot, const StringMap& terminal) {
  TensorBoard tensorboard;
  const Framework* tensorflow = snapshot.framework("tensorflow");
  if (tensorflow == nullptr) return tensorboard;
  tensorboard.host = tensorflow->module;
  const Strings lines =
      lines_of(disk.text(find_file(disk, snapshot.python.site_folders, "tensorboard/default.py")));
  tensorboard.lacks_pkg_resources =
      has(lines, "import pkg_resources") &&
      find_file(disk, snapshot.python.site_folders, "pkg_resources/__init__.py").empty();
  inspect_plugin(disk, snapshot, *tensorflow, tensorboard);
  inspect_command(disk, snapshot, terminal, tensorboard);
  return tensorboard;
}

}  // namespace gpuvigil
