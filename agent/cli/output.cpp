#include "cli/output.hpp"

#include <array>

#include "model/messages.hpp"
#include "model/names.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

void print_cause(const Cause& cause) {
  const std::string label = cause.likely                                  ? "Likely cause"
                            : cause.narrowed || cause.changes.size() == 1 ? "Cause"
                                                                          : "Cause, one of";
  print(
      "    " + label + " (" + os::local_time(cause.at, "%Y-%m-%d %H:%M") + "): " + describe(cause.changes, 8),
      Style::Bold);
}

void print_finding(const Finding& finding, Detail detail) {
  const Style style = finding.severity == Severity::Error     ? Style::Red
                      : finding.severity == Severity::Warning ? Style::Yellow
                                                              : Style::Dim;
  print("  " + name_of(finding.severity) + " [" + finding.code + "] " + finding.summary, style);
  if (detail == Detail::Problems && !finding.is_problem() && !finding.inconclusive) return;
  if (finding.cause) print_cause(*finding.cause);
  for (const std::string& line : finding.evidence) print("    - " + line);
  for (const Fix& fix : finding.fixes) {
    print((&fix != finding.fixes.data() ? "    Or: " : fix.undo ? "    Undo: " : "    Fix: ") + fix.summary);
    print("      " + shell_line(fix.commands), Style::Bold);
  }
}

void print_heading(Status status, const std::string& text) {
  const std::array styles = {Style::Green, Style::Dim, Style::Yellow, Style::Red};
  print(padded("[" + name_of(status) + "]", 10) + text, styles.at(static_cast<size_t>(status)));
}

std::string describe_machine(const MachineReport& machine) {
  Strings parts;
  for (const Gpu& gpu : machine.driver.gpus) parts.push_back(gpu.name);
  if (parts.empty() && !machine.gpu_expected) parts.emplace_back("no NVIDIA GPU seen");
  if (!machine.kernel_driver.empty()) parts.push_back("driver " + machine.kernel_driver);
  for (const Toolkit& toolkit : machine.toolkits)
    parts.push_back("CUDA " + toolkit.version + " at " + toolkit.root);
  for (const Toolkit& cudnn : machine.cudnn) parts.push_back("cuDNN " + cudnn.cudnn + " at " + cudnn.root);
  return parts.empty() ? "This machine" : "This machine: " + join(parts, ", ");
}

std::string describe_environment(const EnvironmentReport& environment) {
  if (!environment.checked_at) return environment.path + " (not checked yet)";
  Strings parts;
  if (!environment.python_version.empty()) parts.push_back("Python " + environment.python_version);
  for (const FrameworkReport& framework : environment.frameworks) {
    parts.push_back(framework.name + " " + framework.version +
                    (framework.cuda.empty() ? "" : " for CUDA " + framework.cuda));
  }
  if (!environment.trusted) parts.emplace_back("not trusted, so only read");
  for (const RunReport& run : environment.runs) {
    if (run.passed("compute")) parts.emplace_back("computed 1 + 2 on the GPU");
  }
  return environment.path + (parts.empty() ? "" : " (" + join(parts, ", ") + ")");
}

}  // namespace

std::string printable(const std::string& text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte < 0x20 || byte == 0x7f ? std::string("\uFFFD") : std::string(1, c);
  }
  return shown;
}

void print(const std::string& line, Style style) {
  static const bool colour = os::output_is_terminal() && value_of(os::own_variables(), "NO_COLOR").empty() &&
                             value_of(os::own_variables(), "TERM") != "dumb";
  const std::array codes = {"0", "1", "2", "31", "33", "32"};
  const std::string shown = printable(line);
  os::write_text(os::Stream::Output,
                 colour ? join({"\033[", codes.at(static_cast<size_t>(style)), "m", shown, "\033[0m\n"}, "")
                        : shown + "\n");
}

void print_json(const std::string& json) { os::write_text(os::Stream::Output, json + "\n"); }

std::string padded(const std::string& text, size_t width) {
  return text + std::string(width - std::min(width - 1, text.size()), ' ');
}

void print_report(const Report& report, Detail detail) {
  bool hid_notes = false;
  const auto print_findings = [&](const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      print_finding(finding, detail);
      hid_notes = hid_notes || (detail == Detail::Problems && !finding.is_problem() && !finding.inconclusive);
    }
  };
  for (const std::string& notice : report.notices) print(notice, Style::Yellow);
  print_heading(status_of(report.machine.findings), describe_machine(report.machine));
  print_findings(report.machine.findings);
  for (const EnvironmentReport& environment : report.environments) {
    print_heading(environment.status(), describe_environment(environment));
    print_findings(environment.findings);
  }
  if (report.environments.empty() && !report.scanning)
    print("No Python environment was found. Name one with `gpuvigil envs add PATH`.");
  if (hid_notes) print("--verbose shows the notes in full.", Style::Dim);
}

}  // namespace gpuvigil
