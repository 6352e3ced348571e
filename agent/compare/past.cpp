#include "compare/past.hpp"

#include <set>

#include "compare/compare.hpp"
#include "compare/diff.hpp"
#include "model/names.hpp"

namespace gpuvigil {

namespace {

void hold_skipped_checks(const Baselines& before, const Verdict& verdict, Baselines& next) {
  for (const Check& check : verdict.skipped) {
    if (finding_for(verdict.findings, check) != nullptr) continue;
    const Baseline* last_made = before.of(Question::passes(check));
    const bool counts = last_made != nullptr && has_subject(*last_made->snapshot, check);
    next.held[Question::passes(check)] = counts ? std::optional(*last_made) : std::nullopt;
  }
}

/// Also for the imports of packages that are gone, since a package may come back. Each of those keeps a
/// snapshot in use, so only the last few removals count.
void hold_targets(const Baselines& before, const Sweep& now, Baselines& next) {
  constexpr size_t most_removals = 10;
  std::map<Time, std::vector<Question>, std::greater<>> absent;
  for (const Target& old : remembered_sweep(before).targets) {
    const Question question = Question::works(old.statement);
    const Baseline* worked = before.of(question);
    const Target* target = now.target(old.statement);
    if (worked == nullptr) continue;
    if (target != nullptr && !target->works()) next.held[question] = *worked;
    if (target == nullptr && (old.kind == TargetKind::Framework || old.kind == TargetKind::Package))
      absent[worked->at].push_back(question);
  }
  while (absent.size() > most_removals) absent.erase(std::prev(absent.end()));
  for (const auto& [at, questions] : absent) {
    for (const Question& question : questions) next.held[question] = *before.of(question);
  }
}

/// For the frameworks, and the packages with findings.
void hold_removed_packages(const Baselines& before, const Snapshot& now, const std::vector<Finding>& dormant,
                           Baselines& next) {
  std::set<std::string> packages;
  for (const auto& [question, baseline] : before.held) {
    if (question.is_of_package()) packages.insert(question.subject);
  }
  for (const Framework& framework : before.last.value().snapshot->frameworks)
    packages.insert(framework.package);
  for (const Finding& finding : dormant) packages.insert(finding.subject);
  for (const std::string& package : packages) {
    const Check any{Code::ImportFailed, package};
    const Baseline& with_it = *before.of(Question::is_installed(package));
    if (has_subject(now, any) || !has_subject(*with_it.snapshot, any) || is_replaced(package, before, now))
      continue;
    next.held[Question::is_installed(package)] = with_it;
    for (const auto& each : before.held) {
      if (each.first.subject == package) next.held.insert(each);
    }
  }
}

}  // namespace

Question Question::passes(const Check& check) { return {name_of(check.code), check.subject}; }

const Baseline* Baselines::of(const Question& question) const {
  const bool is_check = !question.is_of_target() && !question.is_of_package();
  if (!last || (is_check && !has(known_codes, question.kind))) return nullptr;
  if (const auto found = held.find(question); found != held.end())
    return found->second ? &*found->second : nullptr;
  if (is_check) return of(Question::is_installed(question.subject));
  if (question.is_of_package()) return &*last;
  const Target* target = last->snapshot->sweep.target(question.subject);
  return target != nullptr && target->works() ? &*last : nullptr;
}

Baselines next_baselines(Depth depth, const Baselines& before, const Baseline& scan, const Comparison& seen) {
  Baselines next{.last = scan};
  for (const Code code : rule_codes()) next.known_codes.push_back(name_of(code));
  hold_skipped_checks(before, seen.verdict, next);
  if (!before.last) return next;
  if (depth == Depth::Run) hold_targets(before, scan.snapshot->sweep, next);
  hold_removed_packages(before, *scan.snapshot, seen.dormant, next);
  return next;
}

bool is_replaced(const std::string& package, const Baselines& baselines, const Snapshot& now) {
  const Baseline* with_it = baselines.of(Question::is_installed(package));
  const Framework* framework = with_it != nullptr ? with_it->snapshot->framework_of(package) : nullptr;
  return framework != nullptr && now.framework(framework->module) != nullptr;
}

Sweep remembered_sweep(const Baselines& runs) {
  Sweep sweep = runs.last ? runs.last->snapshot->sweep : Sweep();
  for (const auto& [question, worked] : runs.held) {
    const Target* target =
        question.is_of_target() && worked ? worked->snapshot->sweep.target(question.subject) : nullptr;
    if (target != nullptr && sweep.target(question.subject) == nullptr) sweep.targets.push_back(*target);
  }
  return sweep;
}

Sweep standing_sweep(const Baseline* last_run, const Snapshot& snapshot) {
  if (snapshot.depth == Depth::Run || last_run == nullptr || !snapshot.usage.has_targets)
    return snapshot.sweep;
  Sweep sweep = last_run->snapshot->sweep;
  if (diff(*last_run->snapshot, snapshot).empty()) return sweep;
  for (Target& target : sweep.targets) target.attempt = Pending();
  return sweep;
}

}  // namespace gpuvigil
