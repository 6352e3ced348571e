// `gpuvigil envs variable`, on Linux: the variables that one environment's Python gives itself.
#include "base/assets.hpp"
#include "cli/commands.hpp"
#include "cli/context.hpp"
#include "cli/output.hpp"
#include "inventory/own_variables.hpp"
#include "inventory/terminal.hpp"
#include "model/names.hpp"
#include "model/target.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

Result<Done> save_variable_edits(const std::string& file, const std::vector<EditVariable>& edits) {
  const std::string module = paths::join(paths::parent(file), "gpuvigil_variables.py");
  if (edits.empty()) {
    os::remove_tree(file);
    os::remove_tree(module);
    return Done{};
  }
  const auto written =
      os::write_file(module, asset("agent/probe/gpuvigil_variables.py"), os::Readers::Everyone);
  return written ? os::write_file(file, text_of_variable_edits(edits), os::Readers::Everyone) : written;
}

}  // namespace

Exit edit_variable(const Arguments& arguments) {
  const auto environment = named_environment(arguments.operand);
  if (!environment) return environment.error();
  const Layout layout =
      layout_of(os::real_disk(), *environment, inherited_variables().values, os::current_user().home);
  const std::string file = variables_file(os::real_disk(), *environment, layout);
  if (file.empty()) return Error{environment->path + " has no site-packages of its own"};
  std::vector<EditVariable> edits = variable_edits_in(os::real_disk().text(file));

  const std::string name = before(arguments.subject, "=");
  if (!arguments.subject.empty() || arguments.remove) {
    if (!is_module_name(name) || contains(name, ".") || contains(arguments.subject, "=") == arguments.remove)
      return Error{"give NAME=VALUE, or only NAME with --remove"};
    const EditVariable edit{"", name, arguments.edit, split(after(arguments.subject, "="), ':')};
    std::erase_if(edits, [&](const EditVariable& each) {
      return each.variable == name && (edit.edit == VariableEdit::Set || each.values == edit.values);
    });
    if (!arguments.remove) edits.push_back(edit);
    if (const auto saved = save_variable_edits(file, edits); !saved) return saved.error();
  }
  for (const EditVariable& each : edits)
    print(padded(name_of(each.edit), 9) + each.variable + "=" + join(each.values, ":"));
  if (edits.empty()) print(environment->path + " has no variables of its own.");
  return 0;
}

}  // namespace gpuvigil
