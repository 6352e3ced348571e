#include "app/job.hpp"

#include <tuple>
#include "app/anatomy.hpp"
#include "inventory/terminal.hpp"
#include "model/messages.hpp"
#include "os/files.hpp"
#include "scan/memo.hpp"

namespace gpuvigil {

constexpr auto names(JobKind) { return std::array{"terminal", "discovery", "scan"}; }
constexpr auto names(JobOutcome) { return std::array{"failed", "unchanged", "moved", "done"}; }

GPUVIGIL_DEFINE_JSON(DiscoveryRequest, variables, home, added, trusted, known, drives, search_home);
GPUVIGIL_DEFINE_JSON(ScanRequest, environment, depth, variables, assume_gpu, automatic, load_timeout_seconds,
                     run_timeout_seconds, known_folders, scratch);
GPUVIGIL_DEFINE_JSON(Job, kind, discovery, scan, cache_file, anatomy_file, fingerprint, fresh, language);
namespace os {
GPUVIGIL_DEFINE_JSON(Watch, patterns, writes, packages);
}
GPUVIGIL_DEFINE_JSON(JobResult, outcome, error, fingerprint, watches, variables, environments, snapshot);

namespace {

using Rows = std::vector<std::array<std::string, 3>>;

Rows to_rows(const os::Stamps& stamps) {
  Rows rows;
  for (const auto& [query, stamp] : stamps) rows.push_back({query.path, query.pattern, stamp});
  return rows;
}

/// Covers the question, the answers from the disk, and what the kernel says of the GPU.
std::string fingerprint_of(Job job, const Rows& rows) {
  job.discovery.known.clear();
  job.scan.known_folders.clear();
  // A driver can fail on resume with no file changing.
  const std::string waking =
      job.kind == JobKind::Scan && job.scan.environment.is_machine() ? os::waking_id() : "";
  return digest(dump(job.discovery) + dump(job.scan) + dump(os::gpu_hardware()) + waking +
                name_of(job.language) + dump(rows));
}

bool is_unchanged(const Job& job, const Json& cache) {
  if (job.fingerprint.empty()) return false;
  Rows rows;
  take(cache, "stamps", rows);
  for (auto& [path, pattern, stamp] : rows) stamp = os::stamp_of(os::real_disk(), {path, pattern});
  return fingerprint_of(job, rows) == job.fingerprint;
}

JobResult perform(const Job& job) {
  set_language(job.language);
  Json cache = job.fresh ? Json::object() : parse_object(os::real_disk().text(job.cache_file));
  if (is_unchanged(job, cache)) return {.outcome = JobOutcome::Unchanged};

  JobResult result{.outcome = JobOutcome::Done};
  os::Stamps stamps;
  if (job.kind == JobKind::Scan) {
    Memo memo(cache.value("memo", Json::object()));
    Scan done = scan(job.scan, memo);
    cache["memo"] = memo.slots();
    result.snapshot = std::move(done.snapshot);
    result.watches = plan_watches(done.watched, done.package_folders);
    stamps = std::move(done.watched);
    stamps.merge(done.details);
    if (!os::still_true(os::real_disk(), stamps)) result.outcome = JobOutcome::Moved;
    if (result.outcome == JobOutcome::Done && !job.anatomy_file.empty())
      std::ignore = os::write_file(job.anatomy_file, anatomy_of(result.snapshot, os::real_disk()));
  } else {
    os::RecordingDisk disk(os::real_disk());
    if (job.kind == JobKind::Terminal) result.variables = sample_terminal(disk, os::current_user());
    if (job.kind == JobKind::Discovery) result.environments = discover(disk, job.discovery);
    stamps = disk.stamps();
    result.watches = plan_watches(stamps, {});
  }

  if (job.scan.depth != Depth::Run) {
    const Rows rows = to_rows(stamps);
    result.fingerprint = fingerprint_of(job, rows);
    cache["stamps"] = rows;
  }
  // Without the cache the next job only takes longer.
  std::ignore = os::write_file(job.cache_file, dump(cache));
  return result;
}

}  // namespace

std::string encode_job(const Job& job) { return dump(job) + "\n"; }

JobResult decode_result(const std::string& output) {
  JobResult result{.error = say("notice.scan-crashed")};
  parse_object(output).get_to(result);
  return result;
}

std::string perform_job(const std::string& input) {
  try {
    return dump(perform(Json::parse(input).get<Job>()));
  } catch (const std::exception& error) {
    return dump(JobResult{.error = error.what()});
  }
}

}  // namespace gpuvigil
