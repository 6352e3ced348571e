#include "installers/tool_settings.hpp"

#include "base/assets.hpp"
#include "base/paths.hpp"
#include "base/redact.hpp"
#include "os/process.hpp"

namespace gpuvigil {
namespace {

constexpr int has_no_pip = 3;

os::Exit answer_of(const Command& command, const ToolStart& start) {
  return os::run({.command = command,
                  .variables = start.variables,
                  .folder = start.folder,
                  .patience = std::chrono::minutes(1)});
}

bool is_status(const os::Exit& exit, int status) {
  return exit.kind == os::ExitKind::Exited && exit.code == status;
}

Error no_answer(const std::string& tool, const os::Exit& exit) {
  const Strings lines = lines_of(exit.output);
  return {msg("stage.no-settings", {tool, lines.empty() ? exit.reason : without_credentials(lines.front())})};
}

}  // namespace

Result<StringMap> ask_pip(const Snapshot& snapshot, const ToolStart& start) {
  os::Exit exit = answer_of(
      {snapshot.environment.python, "-B", "-c", std::string(asset("agent/probe/pip_settings.py"))}, start);
  if (is_status(exit, has_no_pip)) {
    const std::string other = os::real_disk().find_program("pip", value_of(start.variables, "PATH"));
    if (other.empty()) return StringMap();
    exit = answer_of({other, "config", "list"}, start);
  }
  if (!is_status(exit, 0)) return no_answer("pip", exit);
  return pip_settings_in(exit.output);
}

StringMap pip_settings_in(const std::string& listing) {
  StringMap settings;
  for (const std::string section : {"global.", "install.", ":env:."}) {
    for (const std::string& line : lines_of(listing)) {
      // Each value is a string literal of Python's.
      const std::string value = trim(replace_all(
          replace_all(replace_all(trim(after(line, "="), "'\""), "\\\\", "\x01"), "\\n", " "), "\x01", "\\"));
      if (line.starts_with(section) && !value.empty())
        settings[before(line, "=").substr(section.size())] = value;
    }
  }
  return settings;
}

Result<Strings> ask_uv(const std::string& program, const ToolStart& start) {
  const os::Exit exit = answer_of({program, "pip", "install", "--show-settings", "any"}, start);
  if (!is_status(exit, 0)) return no_answer("uv", exit);
  return lines_of(exit.output);
}

StringMap pips_indexes_for_uv(const StringMap& pip_settings) {
  StringMap variables = {{"UV_INDEX_URL", value_of(pip_settings, "index-url")},
                         {"UV_EXTRA_INDEX_URL", value_of(pip_settings, "extra-index-url")},
                         {"UV_FIND_LINKS", replace_all(value_of(pip_settings, "find-links"), " ", ",")},
                         {"UV_INSECURE_HOST", value_of(pip_settings, "trusted-host")}};
  // uv has no variable that turns the index off. One that is an empty folder comes to the same.
  if (has(Strings{"1", "true", "yes", "on"}, lower(value_of(pip_settings, "no-index")))) {
    variables["UV_INDEX_URL"] = "file:///gpuvigil-no-index";
    variables.erase("UV_EXTRA_INDEX_URL");
  }
  std::erase_if(variables, [](const auto& each) { return each.second.empty(); });
  return variables;
}

std::string showable_address(const std::string& address) {
  return without_credentials(address) == address ? address : private_address;
}

}  // namespace gpuvigil
