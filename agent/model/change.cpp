#include "model/change.hpp"

#include "base/paths.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

std::string values_in(const Message& message) {
  if (message.arguments().empty()) return message.is_literal() ? message.str() : message.id();
  Strings values;
  for (const Message& argument : message.arguments()) values.push_back(values_in(argument));
  return join(values, " ");
}

Message describe_plainly(const Change& change) {
  const auto [name, before, after] =
      change.wording.value_or(Wording{change.name, change.before, change.after});
  if (before.empty() && change.kind == ChangeKind::Package) return msg("change.installed", {name, after});
  if (before.empty()) return msg("change.added", {name, after});
  if (after.empty()) return msg("change.removed", {name, before});
  if (change.is_reinstall()) return msg("change.reinstalled", {name, after});
  return msg("change.replaced", {name, before, after});
}

Message describe_variable(const Change& change) {
  if (!is_search_path(change.name)) return describe_plainly(change);
  const Message lost = listed(entries_only_in(change.before, change.after), 3);
  const Message gained = listed(entries_only_in(change.after, change.before), 3);
  if (lost.empty() && gained.empty()) return msg("change.path.reordered", {change.name});
  if (gained.empty()) return msg("change.path.lost", {change.name, lost});
  if (lost.empty()) return msg("change.path.gained", {change.name, gained});
  return msg("change.replaced", {change.name, lost, gained});
}

Message describe_driver_change(const Change& change) {
  if (!change.wording || change.wording->name.id() != "change.driver") return describe_plainly(change);
  const Messages& before = change.wording->before.arguments();
  Messages facts = change.wording->after.arguments();
  if (facts.empty()) return msg("change.driver.stopped");
  if (before.empty()) return msg("change.driver.started");
  append(facts, before);
  return msg("change.driver.reports", std::move(facts));
}

/// Its sides are the paths of one file, which say its name already.
Message describe_file(const Change& change) {
  const auto is_sized = [](const Message& side) {
    return side.id() == "change.library.size" && side.arguments().size() == 2;
  };
  if (change.wording && is_sized(change.wording->before) && is_sized(change.wording->after)) {
    const Messages& now = change.wording->after.arguments();
    return msg("change.file.resized", {now[0], change.wording->before.arguments()[1], now[1]});
  }
  if (change.wording || !paths::is_absolute(change.before + change.after)) return describe_plainly(change);
  if (change.before.empty()) return msg("change.file.added", {change.after});
  if (change.after.empty()) return msg("change.file.removed", {change.before});
  if (change.is_reinstall()) return msg("change.file.rewritten", {change.after});
  return msg("change.file.other", {change.name, change.before, change.after});
}

Message describe_library_change(const Change& change) {
  if (change.before.empty()) return msg("change.library.found", {change.name, change.after});
  if (!change.after.empty()) return describe_file(change);
  if (change.where == change.before) return msg("change.library.unsearched", {change.before});
  if (!change.where.empty()) return msg("change.library.moved", {change.before, change.where});
  return msg("change.library.lost", {change.before});
}

}  // namespace

Change worded_change(ChangeKind kind, Wording wording) {
  Change change{kind, values_in(wording.name), values_in(wording.before), values_in(wording.after)};
  if (!wording.name.is_literal() || !wording.before.is_literal() || !wording.after.is_literal())
    change.wording = std::move(wording);
  return change;
}

const Change* change_of(const std::vector<Change>& changes, const std::string& name) {
  return first_where(changes, [&](const Change& each) { return each.name == name; });
}

std::vector<Change> only_packages(std::vector<Change> changes) {
  std::erase_if(changes, [](const Change& each) { return each.kind != ChangeKind::Package; });
  return changes;
}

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

Message describe(const Change& change) {
  switch (change.kind) {
    case ChangeKind::Variable:
      if (change.where.starts_with("HKEY_CURRENT_USER"))
        return msg("change.in.user", {describe_variable(change)});
      if (change.where.starts_with("HKEY_")) return msg("change.in.machine", {describe_variable(change)});
      return change.where.empty() ? describe_variable(change)
                                  : msg("change.in", {describe_variable(change), change.where});
    case ChangeKind::Library: return describe_library_change(change);
    case ChangeKind::Module:
      return change.after.empty() ? msg("change.module.lost", {change.name, change.before})
                                  : msg("change.module.found", {change.name, change.after});
    case ChangeKind::Driver: return describe_driver_change(change);
    case ChangeKind::LoaderCache: return msg("change.cache", {describe_file(change)});
    case ChangeKind::System: return describe_file(change);
    case ChangeKind::Environment:
      return change.after.empty() ? msg("change.environment.gone") : msg("change.environment.new");
    default: return describe_plainly(change);
  }
}

Message describe(const std::vector<Change>& changes, size_t most) {
  // A library that comes or goes is the effect of any other change beside it.
  const bool only_libraries =
      std::ranges::all_of(changes, [](const Change& c) { return c.kind == ChangeKind::Library; });
  Messages phrases;
  for (const Change& change : changes) {
    if (only_libraries || change.kind != ChangeKind::Library) add_once(phrases, describe(change));
  }
  return listed(phrases, most);
}

}  // namespace gpuvigil
