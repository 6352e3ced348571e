#include "cli/cli.hpp"

#include "cli/context.hpp"
#include "cli/internal.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

/// The shell is that of the setting, else the one that this was started from. What starts at login has none.
void choose_language_and_shell(Face face) {
  const auto loaded = load_settings(Folders::locate().settings_file());
  const Settings settings = loaded ? *loaded : Settings();
  set_language(language_for(settings));
  if (os::platform() == Platform::Linux) return;
  set_user_shell(settings.shell           ? *settings.shell
                 : face == Face::Windowed ? Shell::PowerShell
                                          : os::calling_shell());
}

/// The last word is the one that is being typed, behind a sign, since PowerShell drops an empty argument.
int complete(Strings words) {
  const std::string begun = after(words.back(), "+");
  words.pop_back();
  for (const std::string& word : completions(words, begun))
    os::write_text(os::Stream::Output, printable(word) + "\n");
  return 0;
}

}  // namespace

int run_command_line(int count, char** arguments, Face face) {
  std::string problem;
  try {
    Strings words = os::start_process(count, arguments);
    if (words.size() > 2 && words[0] == "internal" && words[1] == "complete")
      return complete({words.begin() + 2, words.end()});
    if (words.size() > 1 && words[0] == "internal") return run_internal({words.begin() + 1, words.end()});
    if (face == Face::Windowed && (words.empty() || words[0].starts_with('-')))
      words.insert(words.begin(), "run");
    choose_language_and_shell(face);
    const Exit exit = run_command(words, face);
    if (exit) return *exit;
    problem = exit.error().message.str();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  if (face == Face::Windowed) {
    os::alert(problem);
  } else {
    os::write_text(os::Stream::Error, "gpuvigil: " + printable(problem) + "\n");
  }
  return bad_usage;
}

}  // namespace gpuvigil
