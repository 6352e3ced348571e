#include "service/systemd.hpp"

#include "os/disk.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

Result<std::string> output_of(Command command) {
  const StringMap variables = os::own_variables();
  const std::string name = command.at(0);
  command[0] = os::real_disk().find_program(name, value_of(variables, "PATH"));
  if (command[0].empty()) return Error{"there is no " + name};
  const os::Exit exit =
      os::run({.command = command, .variables = variables, .patience = std::chrono::seconds(30)});
  if (exit.kind == os::ExitKind::Exited && exit.code == 0) return exit.output;
  const Strings said = lines_of(exit.output);
  return Error{name + (said.empty() ? " gave no answer" : ": " + join(said, " "))};
}

}  // namespace

Result<std::string> systemctl(const Strings& arguments) {
  Command command = {"systemctl", "--user"};
  append(command, arguments);
  return output_of(command);
}

bool user_lingers() {
  const auto answer = output_of({"loginctl", "show-user", os::current_user().name, "--property=Linger"});
  return answer && field_of(*answer, "Linger", '=') == "yes";
}

}  // namespace gpuvigil
