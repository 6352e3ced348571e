#include "probe/transcript.hpp"

#include <utility>

#include "messages/messages.hpp"

namespace gpuvigil {

Transcript read_transcript(const os::Exit& exit, Duration patience) {
  Transcript transcript;
  for (const std::string& line : lines_of(exit.output)) {
    if (!line.starts_with(record_mark)) {
      transcript.last_log.push_back(line.substr(0, 400));
      continue;
    }
    Json fields = parse_object(after(line, record_mark));
    std::string event = fields.value("event", "");
    if (event == "end") return transcript;
    transcript.records.push_back(
        {std::move(event), std::move(fields), std::exchange(transcript.last_log, {})});
  }

  const auto ended = [&](Ending ending, Message message) {
    transcript.ending = ending;
    transcript.message = std::move(message);
    return transcript;
  };
  switch (exit.kind) {
    case os::ExitKind::Crashed: return ended(Ending::Crashed, msg("probe.crashed", {exit.reason}));
    case os::ExitKind::Exited:
      return ended(Ending::Crashed, msg("probe.exited", {std::to_string(exit.code)}));
    case os::ExitKind::TimedOut:
      return ended(Ending::Hung, msg("probe.hung", {std::to_string(patience.count() / 1000)}));
    case os::ExitKind::Flooded: return ended(Ending::Hung, msg("probe.flooded"));
    case os::ExitKind::Killed: return ended(Ending::Skipped, msg("probe.killed"));
    default: return ended(Ending::Skipped, msg("probe.not-started", {exit.reason}));
  }
}

Transcript run_probe(os::Launch launch) {
  launch.progress_mark = record_mark;
  return read_transcript(os::run(launch), launch.patience);
}

Refusal refusal_in(const Record& record) {
  return {record.fields.value("what", ""), record.fields.value("file", ""),
          record.fields.value("felt", false)};
}

}  // namespace gpuvigil
