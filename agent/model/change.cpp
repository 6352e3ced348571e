#include "model/change.hpp"

#include "model/messages.hpp"
#include "model/paths.hpp"

namespace gpuvigil {
namespace {

std::string describe_plainly(Change change) {
  static const Strings phrases = {
      "change.toolkit",        "change.toolkit.cudnn",  "change.driver",       "change.driver.module",
      "change.driver.working", "change.driver.failing", "change.library.size", "driver.name"};
  if (change.kind != ChangeKind::Package && change.kind != ChangeKind::Variable) {
    for (std::string* text : {&change.name, &change.before, &change.after}) *text = retold(*text, phrases);
  }

  if (change.before.empty() && change.kind == ChangeKind::Package)
    return say("change.installed", {change.name, change.after});
  if (change.before.empty()) return say("change.added", {change.name, change.after});
  if (change.after.empty()) return say("change.removed", {change.name, change.before});
  if (change.is_reinstall()) return say("change.reinstalled", {change.name, change.after});
  return say("change.replaced", {change.name, change.before, change.after});
}

std::string describe_variable(const Change& change) {
  if (!is_search_path(change.name)) return describe_plainly(change);
  const std::string lost = listed(entries_only_in(change.before, change.after), 3);
  const std::string gained = listed(entries_only_in(change.after, change.before), 3);
  if (lost.empty() && gained.empty()) return say("change.path.reordered", {change.name});
  if (gained.empty()) return say("change.path.lost", {change.name, lost});
  if (lost.empty()) return say("change.path.gained", {change.name, gained});
  return say("change.replaced", {change.name, lost, gained});
}

std::string describe_library(const Change& change) {
  if (change.before.empty()) return say("change.library.found", {change.name, change.after});
  if (!change.after.empty()) return describe_plainly(change);
  if (change.where == change.before) return say("change.library.unsearched", {change.before});
  if (!change.where.empty()) return say("change.library.moved", {change.before, change.where});
  return say("change.library.lost", {change.before});
}

}  // namespace

bool is_search_path(const std::string& variable) {
  return variable.ends_with("PATH") && variable != "CUDA_PATH";
}

Strings entries_only_in(const std::string& from, const std::string& other) {
  const Strings others = paths::split_list(other);
  Strings entries;
  for (const std::string& entry : paths::split_list(from)) {
    if (!entry.empty() && !paths::among(others, entry)) add_once(entries, entry);
  }
  return entries;
}

std::string describe(const Change& change) {
  switch (change.kind) {
    case ChangeKind::Variable:
      if (change.where.starts_with("HKEY_CURRENT_USER"))
        return say("change.in.user", {describe_variable(change)});
      if (change.where.starts_with("HKEY_")) return say("change.in.machine", {describe_variable(change)});
      return change.where.empty() ? describe_variable(change)
                                  : say("change.in", {describe_variable(change), change.where});
    case ChangeKind::Library: return describe_library(change);
    case ChangeKind::LoaderCache: return say("change.cache", {describe_plainly(change)});
    case ChangeKind::Environment:
      return change.after.empty() ? say("change.environment.gone") : say("change.environment.new");
    default: return describe_plainly(change);
  }
}

std::string describe(const std::vector<Change>& changes, size_t most) {
  // A library that comes or goes is the effect of any other change beside it.
  const bool only_libraries =
      std::ranges::all_of(changes, [](const Change& c) { return c.kind == ChangeKind::Library; });
  Strings phrases;
  for (const Change& change : changes) {
    if (only_libraries || change.kind != ChangeKind::Library) add_once(phrases, describe(change));
  }
  return listed(phrases, most);
}

}  // namespace gpuvigil
