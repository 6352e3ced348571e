#include "model/finding.hpp"

#include <tuple>

namespace gpuvigil {

Status status_of(const std::vector<Finding>& findings) {
  Status status = Status::Ok;
  for (const Finding& finding : findings) {
    if (finding.muted) continue;
    if (finding.severity == Severity::Error && !finding.stale) return Status::Broken;
    if (finding.severity == Severity::Warning && !finding.stale) status = Status::Warning;
    if (finding.inconclusive || finding.stale) status = std::max(status, Status::Unknown);
  }
  return status;
}

void sort_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, [](const Finding& a, const Finding& b) {
    return std::tie(b.muted, a.severity, a.framework) > std::tie(a.muted, b.severity, b.framework);
  });
}

}  // namespace gpuvigil
