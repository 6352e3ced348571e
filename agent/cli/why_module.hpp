#pragma once

#include "cli/context.hpp"
#include "messages/result.hpp"
#include "model/json.hpp"
#include "model/snapshot.hpp"

namespace gpuvigil {

/// `gpuvigil why` for a Python module.

struct ModulePlace {
  std::string folder;
  std::string source;
  std::string file;
  SearchResult outcome = SearchResult::Absent;
};

struct ModuleExplanation {
  std::string environment;
  std::string module;
  std::vector<ModulePlace> places;
  std::string file;  ///< The one that wins.
  bool loads = false;
  Messages remarks;
  bool is_known = false;  ///< Something of that name is there, or should be.
};

/// Asks the environment's interpreter where the module comes from, and imports it, contained, if it is a
/// package's.
Result<ModuleExplanation> explain_module(const Context& context, const Environment& environment,
                                         const std::string& module);
void print_explanation(const ModuleExplanation& explanation);
Json as_json(const ModuleExplanation& explanation);

}  // namespace gpuvigil
