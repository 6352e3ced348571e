// `gpuvigil path`, on Windows. It exists because the usual ways do harm: setx cuts PATH off at 1,024
// characters, and PowerShell's SetEnvironmentVariable replaces each %NAME% in it for good.
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "inventory/environment.hpp"
#include "inventory/registry_variables.hpp"
#include "inventory/startup_folders.hpp"
#include "inventory/terminal.hpp"
#include "messages/messages.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "settings/user_file.hpp"

namespace gpuvigil {
namespace {

enum class Edit { Add, Remove };

Exit edit_environment(const std::string& typed, const Strings& folders, Edit edit) {
  const auto environment = named_environment(typed);
  if (!environment) return environment.error();
  const Layout layout =
      layout_of(os::real_disk(), *environment, inherited_variables().values, os::current_user().home);
  const bool store = layout.windows_python.packaged && environment->kind != EnvironmentKind::Venv;
  const std::string* site = first_where(layout.site_folders, [&](const std::string& folder) {
    return os::real_disk().is_folder(folder) && (store || paths::is_within(folder, environment->prefix));
  });
  if (site == nullptr) return Error{environment->path + " has no site-packages that it reads"};

  const std::string file = paths::join(*site, startup_folders_file);
  auto text = read_user_file(file);
  if (!text) return text.error();
  for (const std::string& folder : folders) {
    if (edit == Edit::Remove && without_startup_folder(*text, folder) == *text)
      return Error{folder + " is not named in " + file};
    *text = edit == Edit::Add ? with_startup_folder(*text, folder) : without_startup_folder(*text, folder);
  }
  if (text->empty()) {
    os::remove_tree(file);
  } else if (const auto written = os::write_file(file, *text); !written) {
    return written.error();
  }
  print((edit == Edit::Add ? "Added " + listed(folders).str() + " to "
                           : "Removed " + listed(folders).str() + " from ") +
        file + ".");
  return 0;
}

Exit edit_user(const Strings& folders, Edit edit) {
  StringMap variables = os::own_variables();
  for (const auto& [name, value] : sample_terminal(os::real_disk(), os::current_user()).values)
    variables[name] = value;
  Strings untouched;
  const auto edited = os::edit_user_path([&](Strings& entries) {
    for (const std::string& folder : folders) {
      // In a plain registry value %NAME% is not expanded, so such an entry does not count as present.
      const auto names_it = [&](const std::string& entry) {
        return paths::same(edit == Edit::Add ? entry : expand_variables(entry, variables), folder);
      };
      const bool present = std::ranges::any_of(entries, names_it);
      if (present == (edit == Edit::Add)) untouched.push_back(folder);
      if (edit == Edit::Remove) std::erase_if(entries, names_it);
      if (edit == Edit::Add && !present)
        entries.insert(!entries.empty() && entries.back().empty() ? entries.end() - 1 : entries.end(),
                       folder);
    }
  });
  if (!edited) return edited.error();
  if (edit == Edit::Remove && !untouched.empty()) {
    return Error{"not on your own PATH: " + listed(untouched).str() +
                 ". The system's PATH is edited in Windows' settings, as administrator"};
  }
  print((edit == Edit::Add ? "Your PATH now has " : "Your PATH no longer has ") + listed(folders).str() +
        ". Terminals and editors that are already open need a restart.");
  return 0;
}

Exit edit_path(const Arguments& arguments, Edit edit) {
  Strings folders;
  for (const std::string& typed : arguments.folders) {
    const std::string folder = paths::tidy(absolute_path(typed));
    if (typed.empty() || contains(folder, ";")) return Error{"\"" + typed + "\" cannot be an entry of PATH"};
    if (edit == Edit::Add && !os::real_disk().is_folder(folder)) return Error{folder + " is not a folder"};
    folders.push_back(folder);
  }
  if (arguments.environments.empty()) return edit_user(folders, edit);
  for (const std::string& typed : arguments.environments) {
    if (Exit exit = edit_environment(typed, folders, edit); !exit) return exit;
  }
  return 0;
}

}  // namespace

Exit add_to_path(const Arguments& arguments) { return edit_path(arguments, Edit::Add); }
Exit remove_from_path(const Arguments& arguments) { return edit_path(arguments, Edit::Remove); }

}  // namespace gpuvigil
