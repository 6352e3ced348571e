#include "model/target.hpp"

namespace gpuvigil {

Strings owners_of(const ModuleOwners& modules, const std::string& module) {
  for (std::string name = module;; name.resize(name.rfind('.'))) {
    if (const auto found = modules.find(name); found != modules.end()) return found->second;
    if (!contains(name, ".")) break;
  }
  Strings owners;
  for (auto each = modules.lower_bound(module + ".");
       each != modules.end() && each->first.starts_with(module + "."); ++each) {
    for (const std::string& owner : each->second) add_once(owners, owner);
  }
  return owners;
}

std::string top_module(const std::string& module) { return before(module, "."); }

bool is_module_name(const std::string& text) {
  const auto is_identifier = [](const std::string& part) {
    return !part.empty() && (part[0] < '0' || part[0] > '9') && std::ranges::all_of(lower(part), [](char c) {
      return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || (c & 0x80) != 0;
    });
  };
  return !text.empty() && text.size() < 300 && std::ranges::all_of(split(text, '.'), is_identifier);
}

std::string import_statement(const std::string& module, const std::string& name) {
  return name.empty() ? "import " + module : "from " + module + " import " + name;
}

std::string test_label(const std::string& command) {
  return command.empty() ? "" : "test command " + digest(command).substr(10);
}

bool is_test_label(const std::string& text) {
  return text.starts_with("test command ") && text.size() == test_label("any").size();
}

}  // namespace gpuvigil
