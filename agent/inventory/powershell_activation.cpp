#include "inventory/powershell_activation.hpp"

#include "base/paths.hpp"
#include "inventory/variables.hpp"

namespace gpuvigil {
namespace {

/// Takes the variable that `text` starts with, after its dollar sign, and gives its value.
std::optional<std::string> take_variable(std::string_view& text, const StringMap& known) {
  const bool braced = text.starts_with('{') || text.starts_with("($");
  const size_t start = braced ? text.find_first_not_of("{($") : 0;
  const auto is_of_name = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == ':';
  };
  size_t end = std::min(start, text.size());
  const size_t first = end;
  while (end < text.size() && is_of_name(text[end])) ++end;
  const std::string name = upper(std::string(text.substr(first, end - first)));
  if (braced && (end == text.size() || !contains("})", text.substr(end, 1)))) return std::nullopt;
  text.remove_prefix(end + (braced ? 1 : 0));
  const auto found = known.find(name);
  return found != known.end() ? std::optional(found->second) : std::nullopt;
}

/// The value of strings and variables that are joined by plus signs.
std::optional<std::string> evaluate(std::string_view text, const StringMap& known) {
  std::string value;
  char quote = 0;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (c == '$' && quote != '\'') {
      const auto expanded = take_variable(text, known);
      if (!expanded) return std::nullopt;
      value += *expanded;
    } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else if (quote != 0 && c != '`') {
      value += c;
    } else if (c == '#') {
      break;
    } else if (!contains(" \t+;", {&c, 1})) {
      return std::nullopt;
    }
  }
  return quote == 0 ? std::optional(value) : std::nullopt;
}

std::string assigned_variable(const std::string& line) {
  const std::string target = upper(trim(before(line, "="), " \t+"));
  return target.starts_with("$ENV:") && contains(line, "=") ? after(target, ":") : "";
}

}  // namespace

Strings added_assignments(const std::string& script) {
  Strings lines = lines_of(script);
  std::erase_if(lines, [](const std::string& line) {
    const std::string name = assigned_variable(line);
    const bool is_usual =
        matches_any({"*_OLD_VIRTUAL*", "*\"$VENVEXECDIR$(*", "*\"$ENV:VIRTUAL_ENV/SCRIPTS;\"*"}, upper(line));
    return is_usual || name == "PYTHONHOME" || !has(loading_variables(), name);
  });
  return lines;
}

bool assign_as_powershell(const std::string& line, const std::string& folder, StringMap& variables) {
  StringMap known = {{"PSSCRIPTROOT", folder},
                     {"VENVEXECDIR", folder},
                     {"VENVDIR", paths::parent(folder)},
                     {"ENV:VIRTUAL_ENV", paths::parent(folder)}};
  for (const std::string& name : loading_variables()) known["ENV:" + name] = "";
  for (const auto& [name, value] : variables) {
    if (name != "VIRTUAL_ENV") known["ENV:" + name] = value;
  }
  const auto value = evaluate(after(line, "="), known);
  if (!value) return false;
  std::string& variable = variables[assigned_variable(line)];
  variable = (before(line, "=").ends_with('+') ? variable : "") + *value;
  return true;
}

}  // namespace gpuvigil
