#include "inventory/registry_variables.hpp"

#include "inventory/variables.hpp"

namespace gpuvigil {

std::string expand_variables(const std::string& text, const StringMap& variables) {
  std::string expanded;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = text[at] == '%' ? text.find('%', at + 1) : std::string::npos;
    const auto found =
        end == std::string::npos ? variables.end() : variables.find(upper(text.substr(at + 1, end - at - 1)));
    if (found == variables.end()) {
      expanded += text[at];
    } else {
      expanded += found->second;
      at = end;
    }
  }
  return expanded;
}

Variables registry_variables(os::Disk& disk, StringMap fixed) {
  Variables variables;
  StringMap all = std::move(fixed);
  all.erase("PATH");
  for (const std::string key :
       {machine_variables_key, user_variables_key, R"(HKEY_CURRENT_USER\Volatile Environment)"}) {
    const os::RegistryKey content = disk.registry(key);
    for (const bool expandable : {false, true}) {  // So that the latter can refer to the former.
      for (const auto& [name, written] : content.values) {
        if (has(content.expandable, name) != expandable) continue;
        const std::string value = expandable ? expand_variables(written, all) : written;
        // The user's PATH follows the machine's. Any other variable replaces it.
        all[name] = name == "PATH" && !all[name].empty() ? join({all[name], value}, ";") : value;
        if (has(loading_variables(), name)) variables.set_in[name][key] = digest(value);
      }
    }
  }
  variables.values = relevant_variables(all);
  return variables;
}

}  // namespace gpuvigil
