// TensorBoard and its profile plugin, beside TensorFlow. Training never depends on them.
#include "frameworks/tables.hpp"
#include "rules/package_actions.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

constexpr const char* plugin_package = "tensorboard-plugin-profile";

Actions install_plugin(const Snapshot& snapshot, const std::string& range) {
  return install(snapshot, wheel_installer_of(snapshot, "tensorboard"), {{plugin_package, range}});
}

Message plugin_label(const std::string& range) {
  return range.starts_with("==") ? trim(range, "=.*") : msg("version.or-later", {trim(range, ">=")});
}

Finding plugin_missing(const Snapshot& snapshot, const Framework& host, const std::string& range) {
  Finding finding = finding_about(snapshot, "tensorboard", Code::ProfilePluginMissing, Severity::Note);
  finding.summary = msg("plugin.missing", {plugin_label(range), host.label()});
  finding.evidence = {msg("plugin.missing.symptom")};
  finding.fixes = {
      {msg("fix.install", {msg("plugin.name", {plugin_label(range)})}), install_plugin(snapshot, range)}};
  return finding;
}

Finding plugin_mismatch(const Snapshot& snapshot, const Framework& host, const std::string& range) {
  const TensorBoard& tensorboard = snapshot.tensorboard;
  Finding finding =
      finding_about(snapshot, tensorboard.plugin, Code::ProfilePluginMismatch, Severity::Warning);
  finding.trial.inputs.push_back({ChangeKind::Package, host.package});
  finding.summary = msg("plugin.mismatch", {finding.affected, host.label(), plugin_label(range)});
  finding.evidence = {msg("plugin.mismatch.symptom")};
  if (!tensorboard.unloadable_extension.empty())
    finding.evidence.push_back(msg("plugin.mismatch.file", {tensorboard.unloadable_extension}));
  Fix fix{msg("fix.plugin", {plugin_label(range)})};
  // xprof would stay, and register a second plugin of the same name.
  if (snapshot.package("xprof") != nullptr && range.starts_with("=="))
    fix.actions = uninstall(installer_of(snapshot, "xprof"), {"xprof"});
  append(fix.actions, install_plugin(snapshot, range));
  finding.fixes = {fix};
  return finding;
}

Finding lacks_pkg_resources(const Snapshot& snapshot) {
  Finding finding = finding_about(snapshot, "tensorboard", Code::TensorboardBroken, Severity::Note);
  finding.is_loss = true;
  finding.summary = msg("tensorboard.pkg-resources", {finding.affected});
  finding.evidence = {msg("tensorboard.pkg-resources.why")};
  finding.fixes = {{msg("fix.install", {"setuptools<82"}),
                    install(snapshot, installer_of(snapshot, "setuptools"), {{"setuptools", "<82"}})}};
  return finding;
}

Finding command_elsewhere(const Snapshot& snapshot) {
  const TensorBoard& tensorboard = snapshot.tensorboard;
  Finding finding = finding_about(snapshot, "tensorboard", Code::TensorboardElsewhere,
                                  tensorboard.active ? Severity::Warning : Severity::Note);
  finding.summary = msg("tensorboard.elsewhere", {tensorboard.command_owner});
  finding.evidence = {msg("tensorboard.elsewhere.symptom", {tensorboard.command})};
  if (snapshot.package("tensorboard") == nullptr) {
    finding.fixes = {{msg("fix.install", {"TensorBoard"}),
                      install(snapshot, wheel_installer_of(snapshot, tensorboard.host), {{"tensorboard"}})}};
  } else {
    finding.fixes = {{msg("fix.own-tensorboard"), by_hand({{snapshot.environment.python, "-m",
                                                            "tensorboard.main", "--logdir", "logs"}})}};
  }
  return finding;
}

}  // namespace

void judge_tensorboard(const Snapshot& snapshot, Verdict& verdict) {
  const Framework* host = snapshot.framework(snapshot.tensorboard.host);
  if (host == nullptr) return;
  const TensorBoard& tensorboard = snapshot.tensorboard;
  if (!tensorboard.command.empty()) verdict.findings.push_back(command_elsewhere(snapshot));
  if (snapshot.package("tensorboard") == nullptr) return;
  if (tensorboard.lacks_pkg_resources) verdict.findings.push_back(lacks_pkg_resources(snapshot));
  const std::string range = profile_plugin_range(Version(host->version));
  if (range.empty()) return;  // Before 2.2 the profiler was part of TensorBoard.
  if (tensorboard.plugin.empty()) verdict.findings.push_back(plugin_missing(snapshot, *host, range));
  if (!tensorboard.plugin.empty() && tensorboard.plugin_lacks_extension)
    verdict.findings.push_back(plugin_mismatch(snapshot, *host, range));
}

}  // namespace gpuvigil
