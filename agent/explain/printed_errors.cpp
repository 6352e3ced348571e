#include "explain/printed_errors.hpp"

#include "model/traceback_text.hpp"

namespace gpuvigil {

PrintedErrors errors_in(const Log& log) {
  constexpr size_t most_errors = 5;
  const std::vector<PrintedChain> chains = read_tracebacks(log.text());
  const auto is_secondary = [](const PrintedChain& each) {
    return is_about_child(each.chain.back()) || (each.is_crash && each.chain.back().frames.empty());
  };
  PrintedErrors found;
  Strings seen;
  for (const PrintedChain& printed : chains) {
    const size_t real = printed.is_cut ? printed.chain.size() : real_error_of(printed.chain);
    std::vector<Span> lines;
    for (size_t i = 0; i < printed.lines.size(); ++i)
      (i < real ? found.handled : lines).push_back(log.line(printed.lines[i]));
    if (printed.is_cut) continue;
    const Failure failure = failure_of(printed.chain);
    // A launcher tells of a worker's end, and kills the other workers.
    const bool follows =
        is_secondary(printed) && std::ranges::any_of(found.errors, [](const PrintedError& each) {
          return !each.failure.frames.empty();
        });
    const bool is_retold = std::ranges::any_of(found.errors, [&](const PrintedError& each) {
      return (failure.frames.empty() && each.failure.text() == failure.text()) ||
             overlap(failure.libraries, each.failure.libraries);
    });
    if (follows || is_retold || has(seen, failure.signature())) {
      append(found.repeated, lines);
      continue;
    }
    seen.push_back(failure.signature());
    if (found.errors.size() == most_errors) {  // The last is the one that ended the run.
      append(found.repeated, found.errors.back().lines);
      found.errors.pop_back();
    }
    found.errors.push_back({failure, printed.is_crash, lines});
  }
  return found;
}

}  // namespace gpuvigil
