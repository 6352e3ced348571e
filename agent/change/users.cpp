#include "change/users.hpp"

#include "base/paths.hpp"
#include "os/disk.hpp"

namespace gpuvigil {
namespace {

/// Its folder's links are followed, but not its own: a venv's python is a link out of the venv.
std::string program_of(const os::ProcessInfo& process) {
  const std::string& word = process.command.front();
  const std::string path = word.find_first_of("/\\") != std::string::npos
                               ? paths::join(os::folder_of(process.id), word)
                               : os::real_disk().find_program(before(word, ".exe"),
                                                              value_of(os::variables_of(process.id), "PATH"));
  return path.empty() ? path : paths::join(os::real_disk().real_path(paths::parent(path)), paths::name(path));
}

bool is_probe(std::optional<os::ProcessInfo> process) {
  for (int generation = 0; process && generation < 4; ++generation, process = os::process(process->parent)) {
    if (process->command.size() == 3 && process->command[1] == "internal") return true;
  }
  return false;
}

}  // namespace

std::vector<os::ProcessInfo> users_of(const Environment& environment) {
  std::vector<os::ProcessInfo> users;
  if (environment.is_machine()) return users;
  for (const os::ProcessInfo& listed : os::processes()) {
    const auto process = os::process(listed.id);
    if (!process || process->command.empty()) continue;
    const std::string program = program_of(*process);
    const bool uses = environment.kind == EnvironmentKind::System
                          ? paths::same(program, environment.python)
                          : paths::is_within(program, environment.prefix);
    if (uses && !paths::same(program, os::program_for_users()) && !is_probe(process))
      users.push_back(*process);
  }
  return users;
}

std::string start_of_command(const os::ProcessInfo& process) {
  Strings words = process.command;
  words.resize(std::min<size_t>(3, words.size()));
  return before(join(words, " "), "\n");
}

}  // namespace gpuvigil
