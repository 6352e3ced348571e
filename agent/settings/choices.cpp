#include "settings/choices.hpp"

#include "model/json.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "settings/user_file.hpp"

namespace gpuvigil {

GPUVIGIL_DEFINE_JSON(Choices, added, trusted, ignored, captured, muted);

Result<Choices> load_choices(const Folders& folders) {
  const auto text = read_user_file(folders.choices_file());
  if (!text) return text.error();
  if (trim(*text).empty()) return Choices{};
  try {
    const Json json = Json::parse(*text);
    if (!json.is_object()) return Error{folders.choices_file() + ": it must hold a JSON object"};
    return json.get<Choices>();
  } catch (const Json::exception& error) {
    return Error{folders.choices_file() + ": " + after(error.what(), "] ")};
  }
}

Result<Done> edit_choices(const Folders& folders, const std::function<void(Choices&)>& edit) {
  auto choices = load_choices(folders);
  if (!choices) return choices.error();
  edit(*choices);
  if (!os::real_disk().is_folder(folders.config)) {
    if (auto made = os::make_private_folder(folders.config); !made) return made;
  }
  return os::write_file(folders.choices_file(), dump(*choices, 2) + "\n");
}

}  // namespace gpuvigil
