// Jupyter's kernelspecs that start another Python than their user believes.

#include "inventory/kernels.hpp"
#include "base/paths.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

Finding kernel_missing(const Snapshot& snapshot, const KernelSpec& kernel) {
  Finding finding = finding_about(snapshot, lower(kernel.name), Code::KernelMissing, Severity::Note);
  finding.summary = msg("kernel.missing", {kernel.name, kernel.program});
  finding.evidence = {msg("kernel.file", {kernel.file, kernel.program})};
  finding.fixes = {{msg("fix.kernel.remove"), by_hand({{"jupyter", "kernelspec", "remove", kernel.name}})}};
  return finding;
}

Finding kernel_elsewhere(const Snapshot& snapshot, const KernelSpec& kernel, bool is_inside) {
  const Environment& environment = snapshot.environment;
  const std::string name = display_name(environment.path);
  // One of the user's own may share its name with an environment by chance.
  Finding finding = finding_about(snapshot, lower(kernel.name), Code::KernelElsewhere,
                                  is_inside ? Severity::Warning : Severity::Note);
  finding.summary = kernel.exists ? msg("kernel.elsewhere", {kernel.name, kernel.environment, name})
                                  : msg("kernel.missing", {kernel.name, kernel.program});
  finding.evidence = {msg("kernel.file", {kernel.file, kernel.program})};
  if (snapshot.package("ipykernel") == nullptr)
    finding.evidence.push_back(msg("kernel.no-ipykernel", {name}));
  finding.fixes = {{msg("fix.kernel.register", {name}),
                    by_hand({{environment.python, "-m", "ipykernel", "install",
                              is_inside ? "--sys-prefix" : "--user", "--name", kernel.name}})}};
  return finding;
}

}  // namespace

void judge_kernels(const Snapshot& snapshot, Verdict& verdict) {
  const Environment& environment = snapshot.environment;
  for (const KernelSpec& kernel : snapshot.kernels) {
    const bool is_inside = !environment.is_machine() && paths::is_within(kernel.file, environment.prefix);
    // An environment that only runs Jupyter holds the kernels of others on purpose, under their names.
    const bool is_its_own = !environment.is_machine() && (is_named_for(kernel.name, environment.path) ||
                                                          (is_inside && kernel.name == "python3"));
    const bool is_anothers = !kernel.environment.empty() &&
                             !paths::same(kernel.environment, environment.path) &&
                             !is_named_for(kernel.name, kernel.environment);
    if (is_its_own && (is_anothers || !kernel.exists)) {
      verdict.findings.push_back(kernel_elsewhere(snapshot, kernel, is_inside));
    } else if (!kernel.exists) {
      verdict.findings.push_back(kernel_missing(snapshot, kernel));
    }
  }
}

}  // namespace gpuvigil
