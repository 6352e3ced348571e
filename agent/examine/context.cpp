#include "examine/context.hpp"

#include "os/disk.hpp"

namespace gpuvigil {

Result<Context> Context::load(const Folders& folders, Listener listener) {
  const auto settings = load_settings(folders.settings_file());
  if (!settings) return settings.error();
  const auto choices = load_choices(folders);
  if (!choices) return choices.error();
  return Context{folders, *settings, *choices, std::move(listener)};
}

Result<std::optional<Database>> open_history(const Folders& folders) {
  if (!os::real_disk().is_file(folders.history_file())) return std::optional<Database>();
  auto database = Database::open(folders.history_file(), Access::Read);
  if (!database) return database.error();
  return std::optional<Database>(std::move(*database));
}

}  // namespace gpuvigil
