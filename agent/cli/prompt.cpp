// What gpuvigil adds to a shell: `prompt`, the hooks that run it, and completions.
#include "base/assets.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "integrations/prompt_news.hpp"
#include "model/json.hpp"
#include "os/console.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

/// In ASCII, since PowerShell decodes a program's output by the console's code page.
std::string powershell_ascii(const std::string& text) {
  const std::string json = Json(valid_utf8(text)).dump(-1, ' ', true);
  return "[regex]::Unescape(" + powershell_string(json.substr(1, json.size() - 2)) + ")";
}

std::string hook_for(const std::string& shell) {
  const bool powershell = shell == "powershell";
  const auto quoted = [&](const std::string& text) {
    return powershell ? powershell_ascii(text) : shell_quote(text);
  };
  const std::string_view script = asset("service/prompt." + (powershell ? "ps1" : shell));
  const std::string rest = after(script, "@PROGRAM@");
  return before(script, "@PROGRAM@") + quoted(os::program_for_users()) + before(rest, "@NEWS@") +
         quoted(Folders::usual().prompt_news()) + after(rest, "@NEWS@");
}

}  // namespace

Exit print_completion(const Arguments& arguments) {
  os::write_text(os::Stream::Output,
                 std::string(asset("service/completion." +
                                   (arguments.operand == "powershell" ? "ps1" : arguments.operand))));
  return 0;
}

Exit prompt(const Arguments& arguments) {
  if (!arguments.operand.empty()) {
    os::write_text(os::Stream::Output, hook_for(arguments.operand));
    return 0;
  }
  // Nobody reads the shell that the agent starts to learn its variables.
  if (os::own_variables().contains("GPUVIGIL_SAMPLE")) return 0;
  for (const Strings& account : take_news(Folders::usual())) {
    for (const std::string& line : account) {
      const bool first = &line == account.data();
      print((first ? "gpuvigil: " : "  ") + line, first ? Style::Red : Style::Plain);
    }
  }
  return 0;
}

}  // namespace gpuvigil
