#include "scan/sweep_order.hpp"

#include "model/release.hpp"

namespace gpuvigil {

namespace {

constexpr size_t most_borrowed = 500;

std::set<std::string> borrowers_let_down(const Impact& impact, const SweepMemory& memory,
                                         ImportRunner& runner) {
  std::vector<ImportRequest> requests;
  std::map<std::string, Strings> borrowers;
  for (const auto& [what, importers] : memory.borrowed) {
    const std::string module = before(what, " ");
    if (!impact.own.contains(top_module(module)) || !is_module_name(trim(replace_all(what, " ", "."), ".")) ||
        requests.size() == most_borrowed)
      continue;
    requests.push_back({import_statement(module, after(what, " ")), module});
    borrowers[requests.back().statement] = importers;
  }
  std::set<std::string> let_down;
  for (const std::string& statement : runner.failing_among(requests))
    let_down.insert(borrowers[statement].begin(), borrowers[statement].end());
  return let_down;
}

}  // namespace

std::deque<Target*> suspects_of(const Impact& impact, const std::deque<Target*>& pending,
                                const SweepMemory& memory, const Snapshot& snapshot, ImportRunner& runner) {
  if (std::ranges::none_of(pending, [](const Target* each) { return each->worked_at.has_value(); }))
    return {};
  const std::set<std::string> let_down =
      pending.size() > 2 ? borrowers_let_down(impact, memory, runner) : std::set<std::string>();
  Strings unsatisfied;
  for (const Bound& bound : snapshot.requirements.bounds) {
    if (!has(impact.changed, bound.dependency) && !has(impact.changed, bound.package)) continue;
    const Package* installed = snapshot.package(bound.dependency);
    if (installed == nullptr || !satisfies(installed->version, bound.range))
      unsatisfied.push_back(bound.package);
  }
  const auto rank = [&](const Target* target) {
    const Strings owners = snapshot.owners_of(target->module);
    if (!target->worked_at) return 2;
    if (let_down.contains(top_module(target->module)) ||
        (owners.empty() && impact.own.contains(top_module(target->module))))
      return 0;
    return overlap(owners, unsatisfied) ? 1 : 2;
  };
  std::deque<Target*> suspects = pending;
  std::erase_if(suspects, [&](const Target* each) { return rank(each) == 2; });
  std::ranges::stable_sort(suspects, {}, rank);
  return suspects;
}

std::deque<Target*> in_order_of_risk(const Impact& impact, std::deque<Target*> pending) {
  std::ranges::stable_sort(pending, {}, [&](const Target* target) {
    const std::string top = top_module(target->module);
    return !target->worked_at ? 3 : impact.own.contains(top) ? 0 : impact.direct.contains(top) ? 1 : 2;
  });
  return pending;
}

}  // namespace gpuvigil
