#include "inventory/variables.hpp"

#include "base/paths.hpp"
#include "installers/adapter.hpp"
#include "installers/tool_settings.hpp"
#include "inventory/registry_variables.hpp"
#include "inventory/shell.hpp"
#include "inventory/terminal.hpp"
#include "model/change.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

/// The folder that `entry` would name without its typing mistake, if it has one.
std::string corrected(const std::string& entry, const std::string& home, const StringMap& variables) {
  // cmd forgives quotes on PATH, and the loader does not. In a plain registry value, %NAME% stays as it is.
  if (paths::is_windows(home)) return expand_variables(trim(replace_all(entry, "\"", "")), variables);
  std::string meant = paths::expand_home(trim(entry, " \t\r\"'"), home);
  if (meant.starts_with("$/")) meant.erase(0, 1);
  if (contains(meant, "/") && !contains("/.$", meant.substr(0, 1))) meant.insert(0, "/");
  return meant;
}

std::string script_with(os::Disk& disk, const Variables& variables, const std::string& variable,
                        const std::string& entry, const os::User& user) {
  Strings files = {main_startup_file(user, variables.values), user.home + "/.profile"};
  if (const auto known = variables.set_in.find(variable); known != variables.set_in.end()) {
    for (const auto& each : known->second) files.push_back(each.first);
  }
  for (const std::string& file : files) {
    for (const std::string& line : script_lines(disk.text(file))) {
      if (contains(line, variable) && contains(line, entry)) return file;
    }
  }
  return {};
}

}  // namespace

const Strings& loading_variables() {
  static const Strings names = split(
      "LD_LIBRARY_PATH LD_PRELOAD PATH PYTHONPATH PYTHONHOME PYTHONNOUSERSITE PYTHONUSERBASE "
      "CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER XLA_FLAGS KERAS_BACKEND "
      "TF_USE_LEGACY_KERAS PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION GLIBC_TUNABLES BNB_CUDA_VERSION "
      "KMP_DUPLICATE_LIB_OK",
      ' ');
  return names;
}

StringMap relevant_variables(const StringMap& all) {
  Strings locating = split(
      "VIRTUAL_ENV PYENV_ROOT WORKON_HOME XDG_DATA_HOME XDG_CACHE_HOME SYSTEMROOT PROGRAMFILES PROGRAMDATA "
      "APPDATA LOCALAPPDATA ZDOTDIR CC CXX CPATH LIBRARY_PATH TRITON_PTXAS_PATH TRITON_LIBCUDA_PATH",
      ' ');
  for (const InstallerAdapter* adapter : adapters()) append(locating, adapter->variables());
  StringMap kept;
  for (const auto& [name, value] : all) {
    if (has(loading_variables(), name) || has(locating, name) || name.starts_with("CUDA_PATH_V"))
      kept[name] = contains(name, "INDEX") ? showable_address(value) : value;
  }
  return kept;
}

Strings idle_folders_in(os::Disk& disk, const StringMap& variables, Platform platform) {
  static const Strings programs =
      split("nvcc ptxas cc gcc g++ clang cl ld ninja python tensorboard git java ffmpeg mpirun", ' ');
  const bool on_windows = platform == Platform::Windows;
  Strings entries = paths::split_list(value_of(variables, "PATH"));
  std::erase_if(entries, [&](const std::string& folder) {
    const auto holds = [&](const std::string& name) {
      return disk.is_file(paths::join(folder, on_windows ? name + ".exe" : name));
    };
    return paths::is_absolute(folder) &&
           (std::ranges::any_of(programs, holds) || (on_windows && !disk.glob(folder, "*.dll").empty()));
  });
  return entries;
}

StringMap with_basic_variables(StringMap variables) {
  if (os::platform() == Platform::Windows) {
    static const Strings basic = split(
        "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH "
        "APPDATA LOCALAPPDATA PROGRAMDATA ALLUSERSPROFILE PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 "
        "COMMONPROGRAMFILES "
        "NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE",
        ' ');
    for (const auto& each : os::own_variables()) {
      if (has(basic, each.first)) variables.insert(each);
    }
    return variables;
  }
  const os::User user = os::current_user();
  const std::string language = value_of(os::own_variables(), "LANG");
  variables.insert({{"HOME", user.home},
                    {"USER", user.name},
                    {"LOGNAME", user.name},
                    {"LANG", language.empty() ? "C.UTF-8" : language},
                    {"PATH", "/usr/local/bin:/usr/bin:/bin"}});
  return variables;
}

std::vector<MistypedEntry> mistyped_entries(os::Disk& disk, const Variables& variables,
                                            const os::User& user) {
  const std::string pattern = library_pattern(paths::platform_of(user.home));
  std::vector<MistypedEntry> found;
  for (const std::string variable : {"LD_LIBRARY_PATH", "PATH"}) {
    const Strings entries = paths::split_list(value_of(variables.values, variable));
    for (const std::string& entry : entries_only_in(value_of(variables.values, variable), "")) {
      const std::string meant = corrected(entry, user.home, variables.values);
      if (meant == entry || (paths::is_absolute(entry) && disk.is_folder(entry))) continue;
      const bool exists = paths::is_absolute(meant) && disk.is_folder(meant);
      const bool holds_cuda = exists && !paths::among(entries, meant) &&
                              (disk.is_file(meant + "/nvcc") ||
                               std::ranges::any_of(disk.glob(meant, pattern), [](const std::string& path) {
                                 return !component_of(paths::name(path)).empty();
                               }));
      // PATH holds much that is none of gpuvigil's business, and ./lib may be meant as it stands.
      if (holds_cuda || (entry.starts_with("$/") && !paths::is_windows(user.home)) ||
          (variable != "PATH" && exists)) {
        found.push_back(
            {variable, entry, exists ? meant : "", holds_cuda,
             paths::is_windows(user.home) ? "" : script_with(disk, variables, variable, entry, user)});
      }
    }
  }
  return found;
}

StringMap misrooted_variables(os::Disk& disk, const StringMap& variables) {
  StringMap found;
  for (const char* variable : {"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"}) {
    const std::string value = value_of(variables, variable);
    if (!paths::is_absolute(value) || lower(paths::name(paths::tidy(value))) != "bin") continue;
    if (disk.is_folder(value) && !disk.is_folder(value + "/bin"))
      found[variable] = paths::parent(paths::tidy(value));
  }
  return found;
}

}  // namespace gpuvigil
