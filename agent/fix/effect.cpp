// Only what is recognised here is ever run, so a new kind of fix is printed until it is given an effect.
#include "fix/effect.hpp"

#include "model/paths.hpp"

namespace gpuvigil {
namespace {

bool is_system_folder(const std::string& path, const Snapshot& snapshot) {
  const StringMap& variables = snapshot.variables.values;
  const Strings roots = snapshot.on_windows()
                            ? Strings{value_of(variables, "SYSTEMROOT"), value_of(variables, "PROGRAMFILES")}
                            : Strings{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/boot"};
  return std::ranges::any_of(
      roots, [&](const std::string& root) { return !root.empty() && paths::is_within(path, root); });
}

bool is_users_own(const std::string& path, const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  const auto within = [&](const std::string& folder) {
    return !folder.empty() && paths::is_within(path, folder);
  };
  if (!paths::is_absolute(path) || is_system_folder(path, snapshot)) return false;
  return within(snapshot.tools.home) ||
         (environment.kind != EnvironmentKind::System && within(environment.prefix));
}

std::string option_in(const Command& command, const std::string& option) {
  const auto found = std::ranges::find(command, option);
  return found == command.end() || found + 1 == command.end() ? "" : *(found + 1);
}

std::optional<Effect> installer_effect(const Command& command, const Snapshot& snapshot) {
  const Environment& environment = snapshot.environment;
  const bool as_module = command[0] == environment.python && command[1] == "-m" &&
                         has(Strings{"pip", "ensurepip", "uv"}, command[2]);
  const bool by_uv = command[0] == snapshot.tools.uv && command[1] == "pip";
  const bool by_conda = command[0] == snapshot.tools.conda;
  if (!as_module && !by_uv && !by_conda) return std::nullopt;
  const std::string folder = option_in(command, by_conda ? "--prefix" : "--target");
  if (!folder.empty() && !paths::same(folder, environment.prefix)) {
    // A new environment is the user's to make; a folder of libraries for this one is not.
    if (by_conda && !paths::is_within(folder, environment.prefix)) return std::nullopt;
    return Effect{EffectKind::Replace, {folder}};
  }
  if (snapshot.tools.externally_managed) return std::nullopt;
  return Effect{EffectKind::Packages,
                {has(command, "--user") ? snapshot.tools.user_site : environment.prefix}};
}

std::optional<Effect> file_effect(const Command& command) {
  const std::string& program = command[0];
  const std::string& last = command.back();
  if (program == "sh" && command.size() == 4) return Effect{EffectKind::Append, {last}};
  if (program == "sh" && command.size() > 4)
    return Effect{EffectKind::Link, {command[3]}, {command.begin() + 4, command.end()}};
  if (program == "mkdir") return Effect{EffectKind::Folder, {last}};
  if (program == "sed") return Effect{EffectKind::Replace, {last, last + ".before-fix"}};
  if (program == "ln" || (program == "rm" && command.size() == 3)) return Effect{EffectKind::Replace, {last}};
  if (program != "cmd") return std::nullopt;
  if (command[2] == "ren")
    return Effect{EffectKind::Replace, {command[3], paths::join(paths::parent(command[3]), last)}};
  if (command[2] == "copy" || command[2] == "rmdir") return Effect{EffectKind::Replace, {last}};
  return std::nullopt;
}

}  // namespace

std::optional<Effect> effect_of(const Command& command, const Snapshot& snapshot) {
  if (command.size() < 3 || (!snapshot.environment.trusted && !snapshot.environment.is_machine()))
    return std::nullopt;
  std::optional<Effect> effect = installer_effect(command, snapshot);
  if (!effect) effect = file_effect(command);
  if (command[0] == snapshot.tools.self && command[1] == "path") {
    effect = {.kind = EffectKind::Reversible, .inverse = command};
    effect->inverse[2] = command[2] == "add" ? "remove" : "add";
    if (has(command, "--env"))
      effect->paths = {snapshot.windows_python.packaged ? snapshot.tools.user_site
                                                        : snapshot.environment.prefix};
  }
  const auto is_own = [&](const std::string& path) { return is_users_own(path, snapshot); };
  return effect && std::ranges::all_of(effect->paths, is_own) ? effect : std::nullopt;
}

}  // namespace gpuvigil
