// What became of the targets. All that fail for one reason are one finding, and none at all if a rule has
// found that reason already.

#include "installers/adapter.hpp"
#include "model/dependency.hpp"
#include "rules/needs.hpp"
#include "rules/package_actions.hpp"
#include "rules/parties.hpp"
#include "rules/rule.hpp"
#include "rules/rules.hpp"
#include "rules/uses.hpp"

namespace gpuvigil {

namespace {

/// The targets that fail for one reason. The one that matters most to the user comes first.
struct FailedTargets {
  std::vector<const Target*> targets;
  Parties parties;

  const Target& lead() const { return *targets.front(); }
  const Failure& failure() const { return *lead().failure(); }
  bool has_command() const { return std::ranges::any_of(targets, &Target::is_command); }
  bool any(TargetKind kind) const { return std::ranges::find(targets, kind, &Target::kind) != targets.end(); }
};

std::vector<FailedTargets> failing_by_error(const Snapshot& snapshot) {
  std::vector<const Target*> failing;
  for (const Target& target : snapshot.sweep.targets) {
    if (target.fails()) failing.push_back(&target);
  }
  // Of the packages, one that no other requires is one that the user asked for.
  std::ranges::stable_sort(failing, {}, [&](const Target* target) {
    return std::tuple(!target->worked_at, !target->is_import(), target->kind, is_required(*target, snapshot));
  });
  std::vector<FailedTargets> all;
  std::map<std::string, size_t> places;
  for (const Target* target : failing) {
    const auto [place, is_new] = places.emplace(target->failure()->signature(), all.size());
    if (is_new) all.push_back({.parties = parties_of(*target->failure(), target->module, snapshot)});
    all[place->second].targets.push_back(target);
  }
  return all;
}

Message in_code_quotes(const Strings& statements, size_t most) {
  Messages quoted;
  for (const std::string& statement : statements) {
    const std::string used = used_module(statement);
    quoted.push_back(is_test_label(statement) ? msg("target.test")
                     : used.empty()           ? msg("target.statement", {statement})
                                              : msg("target.use", {used}));
  }
  return listed(quoted, most);
}

/// The error that a rule or the `run` probe has found, and that accounts for the failure.
Finding* known_fault_behind(const FailedTargets& failed, Verdict& verdict) {
  const Failure& failure = failed.failure();
  return first_where(verdict.findings, [&](const Finding& each) {
    if (each.is_of_targets()) return false;
    if (each.code == Code::TensorboardBroken)
      return failure.module == "pkg_resources" && top_module(failed.lead().module) == "tensorboard" &&
             !failed.lead().worked_at;
    if (each.trial.failure && each.trial.failure->signature() == failure.signature())
      return each.severity != Severity::Note || !failed.lead().worked_at;
    if (each.severity != Severity::Error ||
        (!has(failed.parties.passed, each.subject) && !has(failed.parties.providers, each.subject)))
      return false;
    if (each.code == Code::ModuleShadowed) return failure.lack == Lack::Shadowed;
    const std::vector<Symptom>& symptoms = info_of(each.code).confirmed_by;
    return failure.lack != Lack::Shadowed &&
           (has(symptoms, Symptom::ImportFails) || each.trial.step == ProbeStep::Import ||
            each.code == Code::FilesMissing ||
            (each.trial.observed == Observed::Confirmed && has(symptoms, Symptom::LinkingFails) &&
             failure.module.empty()));
  });
}

/// With no record that it ever worked, a failure is an error only if it is plainly a disagreement between two
/// things that are meant to work together.
bool is_error(const FailedTargets& failed, const Snapshot& snapshot) {
  const Failure& failure = failed.failure();
  const Parties& parties = failed.parties;
  if (failed.lead().worked_at || failure.lack == Lack::Shadowed) return true;
  // A package that lacks a part of itself.
  if (failure.lack == Lack::Module &&
      has(snapshot.sweep.incomplete, normalise_name(top_module(failure.module))))
    return true;
  const bool is_used = failed.any(TargetKind::Project);
  const bool has_two_sides = !parties.others().empty() || !parties.unmet.empty() ||
                             !failure.libraries.empty() || failure.lack == Lack::Symbol;
  if (snapshot.sweep.has_no_past) {
    // Some packages only serve another, and were never meant to be imported by themselves. Nobody need have
    // asked for their extras.
    if (!is_used && is_required(failed.lead(), snapshot) && failure.lack == Lack::Nothing &&
        std::ranges::all_of(parties.unmet, &UnmetRequirement::of_an_extra))
      return false;
    return has_two_sides || (!parties.later.empty() && (is_used || failure.lack == Lack::Nothing)) ||
           (is_used && failure.lack != Lack::Nothing && !parties.victim.empty());
  }
  return is_used && !parties.victim.empty() && (has_two_sides || failure.lack == Lack::Module);
}

/// The same for all that one change can break in one place, however many of them have been tried so far.
std::string subject_of(const FailedTargets& failed) {
  const Failure& failure = failed.failure();
  const Parties& parties = failed.parties;
  if (parties.providers.size() == 1) return parties.providers.front();
  if (!failure.module.empty()) return normalise_name(top_module(failure.module));
  if (!failure.libraries.empty()) return lower(library_stem(failure.libraries.front()));
  if (!parties.passed.empty()) return parties.passed.front();
  return normalise_name(top_module(failed.lead().module));
}

std::vector<Fix> fixes_for(const FailedTargets& failed, const Snapshot& snapshot) {
  const Failure& failure = failed.failure();
  const Parties& parties = failed.parties;
  std::vector<Fix> fixes;
  if (const EditableInstall* link = dead_link_behind(failure, snapshot))
    fixes.push_back(relink_fix(snapshot, *link));
  Strings gutted = snapshot.sweep.incomplete;
  for (const LostFiles& lost : snapshot.integrity.lost_files) add_once(gutted, lost.package);
  for (const std::string& name : gutted) {
    const Package* package = snapshot.package(name);
    const bool is_involved = has(parties.providers, name) || has(parties.passed, name) ||
                             name == parties.victim || name == normalise_name(top_module(failure.module));
    if (package != nullptr && is_involved)
      fixes.push_back({msg("fix.reinstall", {name}), reinstall(snapshot, *package)});
  }
  for (const SharedFiles& shared : snapshot.integrity.shared_files) {
    if (!has(parties.providers, shared.packages[0]) || !has(parties.providers, shared.packages[1])) continue;
    Fix& fix =
        fixes.emplace_back(Fix{msg("fix.files-shared", {shared.packages[0], shared.packages[1]}),
                               uninstall(installer_of(snapshot, shared.packages[0]), {shared.packages[0]})});
    append(fix.actions, reinstall(snapshot, *snapshot.package(shared.packages[1])));
  }
  if (!parties.unmet.empty())
    fixes.push_back(meet(snapshot, parties.unmet.front().package, {parties.unmet.front()}));
  if (!failure.libraries.empty() && fixes.empty())
    fixes.push_back({msg("fix.find-library", {failure.libraries.front()}),
                     by_hand({{"apt-file", "search", failure.libraries.front()}})});
  const Target& lead = failed.lead();
  const Command again = !lead.is_import() ? snapshot.check_command()
                                          : Command{snapshot.environment.python, "-c", lead.statement};
  fixes.push_back({lead.is_import() ? msg("fix.by-hand") : msg("fix.check-again"), by_hand({again})});
  return fixes;
}

Messages evidence_for(const FailedTargets& failed) {
  const Failure& failure = failed.failure();
  Messages evidence;
  if (failure.lack != Lack::Shadowed) evidence.emplace_back(failure.text());
  if (!failure.frames.empty()) evidence.push_back(msg("target.raised-in", {failure.frames.back().file}));
  if (!failure.wrapper.empty()) evidence.push_back(msg("target.wrapper", {failure.wrapper}));
  for (const UnmetRequirement& unmet : failed.parties.unmet)
    add_once(evidence, msg("sentence", {describe(unmet)}));
  if (!failed.lead().place.empty()) evidence.push_back(msg("target.place", {failed.lead().place}));
  return evidence;
}

Finding finding_of(const FailedTargets& failed, const Snapshot& snapshot) {
  const Target& lead = failed.lead();
  const Failure& failure = failed.failure();
  const bool is_use = lead.kind == TargetKind::Use;
  const bool is_test = !lead.is_import() && !is_use;
  const Code code = is_use                       ? Code::UseBroken
                    : is_test                    ? Code::TestFailed
                    : is_error(failed, snapshot) ? Code::ImportBroken
                                                 : Code::NeverImported;
  const bool is_just_absent = code == Code::NeverImported && failure.lack == Lack::Module &&
                              failed.parties.passed.empty() && failed.parties.providers.empty();
  Finding finding = finding_about(snapshot,
                                  is_test          ? "tests"
                                  : is_just_absent ? "project"
                                                   : subject_of(failed),
                                  code, code == Code::NeverImported ? Severity::Note : Severity::Error);
  const bool may_be_the_edit =
      lead.was_edited && failed.parties.passed.empty() && failed.parties.providers.empty();
  if (is_test && (!lead.worked_at || may_be_the_edit)) finding.severity = Severity::Warning;
  if (code == Code::NeverImported && failed.has_command()) finding.severity = Severity::Warning;
  finding.framework = false;
  finding.trial.failure = failure;
  finding.trial.symptom = failure.signature();
  finding.summary = describe(failure, failed.parties, snapshot);
  if (!failure.test.empty()) finding.summary = msg("test.named", {failure.test, finding.summary});
  finding.evidence = is_use ? evidence_for_use(lead, failed.parties) : evidence_for(failed);
  finding.fixes = fixes_for(failed, snapshot);
  account_for_needs(snapshot, lead, failed.parties, finding);
  Strings packages = failed.parties.others();
  append(packages, failed.parties.providers);
  for (const UnmetRequirement& unmet : failed.parties.unmet)
    append(packages, {unmet.package, unmet.dependency});
  packages.push_back(failed.parties.victim);
  for (const std::string& package : packages) finding.trial.inputs.push_back({ChangeKind::Package, package});
  return finding;
}

/// Until now its summary has been only the reason.
void name_targets(Finding& finding) {
  const Message lead = in_code_quotes({finding.trial.targets.front()}, 1);
  const size_t more = finding.trial.targets.size() - 1;
  finding.affected = finding.code != Code::TestFailed && more > 0
                         ? msg("target.and-more", {lead, std::to_string(more)})
                         : lead;
  if (finding.subject == "project" && finding.code == Code::NeverImported) {
    finding.summary = msg("target.never-installed", {in_code_quotes(finding.trial.targets, 3)});
  } else if (finding.code != Code::UseBroken) {
    finding.summary = finding.code == Code::NeverImported ? msg("target.never", {lead, finding.summary})
                                                          : msg("target.fails", {lead, finding.summary});
  }
  if (more > 0)
    finding.evidence.push_back(
        msg("target.also",
            {in_code_quotes({finding.trial.targets.begin() + 1, finding.trial.targets.end()}, 8)}));
}

void note_what_was_not_tried(const Snapshot& snapshot, Verdict& verdict) {
  Finding finding = finding_about(snapshot, "targets", Code::ImportNotTried, Severity::Note);
  for (const Target& target : snapshot.sweep.targets) {
    if (target.doubt().empty()) continue;
    finding.trial.targets.push_back(target.statement);
    if (finding.evidence.size() < 20)
      finding.evidence.push_back(
          msg("target.doubt", {in_code_quotes({target.statement}, 1), target.doubt()}));
  }
  append(finding.evidence, snapshot.sweep.left_out);
  if (finding.evidence.empty()) return;
  finding.summary = finding.trial.targets.empty()
                        ? msg("target.project-partly")
                        : msg("target.not-tried", {in_code_quotes(finding.trial.targets, 3)});
  finding.fixes = {advice_to_set_a_test(snapshot)};
  verdict.findings.push_back(std::move(finding));
}

}  // namespace

void judge_targets(const Snapshot& snapshot, Verdict& verdict) {
  if (snapshot.depth < Depth::Run) return;
  std::vector<Finding> findings;
  for (const FailedTargets& failed : failing_by_error(snapshot)) {
    Strings statements;
    for (const Target* target : failed.targets) statements.push_back(target->statement);
    if (Finding* known = known_fault_behind(failed, verdict)) {
      if (failed.has_command()) known->severity = std::max(known->severity, Severity::Warning);
      append(known->trial.targets, statements);
      if (statements.size() > 1 || (!known->trial.step && known->trial.observed == Observed::No))
        known->evidence.push_back(msg("target.stops", {in_code_quotes(statements, 5)}));
      continue;
    }
    Finding finding = finding_of(failed, snapshot);
    Finding* twin = finding_for(findings, finding.check());
    if (twin != nullptr && twin->evidence.size() < 12 && !finding.evidence.empty())
      add_once(twin->evidence, finding.evidence.front());
    append((twin != nullptr ? *twin : findings.emplace_back(std::move(finding))).trial.targets, statements);
  }
  for (Finding& finding : findings) name_targets(finding);
  append(verdict.findings, findings);
  note_distant_losses(snapshot, verdict);
  note_what_was_not_tried(snapshot, verdict);
}

void leave_failures_open(std::vector<Finding>& findings, const Snapshot& snapshot) {
  const auto is_wanted = [&](const std::string& statement) {
    const Target* target = snapshot.sweep.target(statement);
    return target != nullptr && target->fails() &&
           (target->kind == TargetKind::Project ||
            (target->failure()->lack != Lack::Module && !is_required(*target, snapshot)));
  };
  for (Finding& finding : findings) {
    if (snapshot.sweep.has_no_past && std::ranges::any_of(finding.trial.targets, is_wanted))
      finding.inconclusive = finding.inconclusive || finding.severity != Severity::Error;
  }
}

}  // namespace gpuvigil
