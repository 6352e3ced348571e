#pragma once

#include <string>

#include "integrations/complaint.hpp"
#include "messages/result.hpp"
#include "model/report.hpp"
#include "os/loop.hpp"

namespace gpuvigil {

/// Keeps a file for node_exporter's textfile collector. A file outlives its writer, so it also says when it
/// was written, and is written every minute: that is how a dead agent is told from a quiet one.
class MetricsFile {
 public:
  MetricsFile(os::Loop& loop, Complaint complain);
  /// Leaves the last findings, and says that the agent has stopped.
  ~MetricsFile();
  MetricsFile(const MetricsFile&) = delete;
  MetricsFile& operator=(const MetricsFile&) = delete;

  /// An empty `path` means none. The file of an earlier path is removed.
  void show(const std::string& path, const Report& report);

 private:
  enum class Running { No, Yes };
  Result<Done> write(Running running) const;
  void beat();

  Complaint complain_;
  std::unique_ptr<os::Timer> timer_;
  std::string path_;
  std::string of_report_;  ///< Until there is a report, what an earlier agent left in the file.
  bool begun_ = false;
};

}  // namespace gpuvigil
