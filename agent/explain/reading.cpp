#include "explain/reading.hpp"

#include "base/assets.hpp"
#include "explain/pattern.hpp"
#include "explain/printed_errors.hpp"
#include "frameworks/tables.hpp"
#include "model/json.hpp"
#include "model/traceback_text.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_quotes = 4;
constexpr size_t most_names = 32;

std::string meaning_of(const Json& message, const Match& match) {
  if (message.contains("meaning")) return message.at("meaning");
  const std::string& last = match.captures.back().text;
  for (const Json& choice : message.at("by_last_capture")) {
    for (const std::string& pattern : choice.at("for").get<Strings>()) {
      if (pattern == "nvidia" ? !component_of(last).empty() : matches(pattern, lower(last)))
        return choice.at("meaning");
    }
  }
  return {};
}

/// cuDNN 6.0.21 is 6021, and from 9 on 9.1.0 is 90100. CUDA 12.8 is 12080.
std::string decoded(const Capture& capture) {
  const int number = Version(capture.text)[0];
  const auto text = [](int value) { return std::to_string(value); };
  if (contains(capture.text, ".") || number < 1000) return capture.text;
  if (capture.kind == "cuda") return text(number / 1000) + "." + text(number % 1000 / 10);
  if (capture.kind != "cudnn") return capture.text;
  const int unit = number >= 90000 ? 10000 : 1000;
  return text(number / unit) + "." + text(number % unit / 100) + "." + text(number % 100);
}

/// Only the names whose number is that of their release.
Message origin_of(const std::string& library) {
  const std::string family = family_of(component_of(library));
  const std::string major = Version(suffix_of(library)).text(1);
  if (suffix_of(library).empty()) return {};
  if (family == "cudnn") return msg("log.part-of.cudnn", {library, major});
  return family == "cudart" || family == "cublas" ? msg("log.part-of.cuda", {library, major}) : "";
}

void add_quotes(Reading& reading, const Log& log, const std::vector<Span>& spans) {
  Strings quotes;
  size_t left_out = 0;
  size_t line_end = 0;
  for (const Span span : spans) {
    if (span.start < line_end) continue;
    const Span line = log.to_line_end(span);
    line_end = line.end;
    if (quotes.size() == most_quotes) {
      ++left_out;
      continue;
    }
    const std::string quote = log.quote(span);
    if (has(quotes, quote)) continue;
    quotes.push_back(quote);
    reading.finding.evidence.push_back(msg("log.line", {std::to_string(log.line_number(span.start)), quote}));
    reading.lines.push_back(log.squeezed().substr(line.start, std::min<size_t>(line.end - line.start, 100)));
  }
  if (left_out > 0) reading.finding.evidence.push_back(msg("log.more-lines", {std::to_string(left_out)}));
}

Reading reading_of(const std::string& name, const Json& meaning, std::vector<Match> found, const Log& log) {
  std::ranges::sort(found, {}, [](const Match& each) { return each.span.start; });
  Reading reading{.finding = {.code = meaning.at("code"),
                              .severity = meaning.at("severity"),
                              .subject = meaning.value("subject", "log")},
                  .related = meaning.value("related", std::vector<Code>())};
  std::vector<Span> spans;
  Messages notes;
  Messages values;
  for (const auto& [span, captures] : found) {
    spans.push_back(span);
    if (captures.empty() || notes.size() + reading.libraries.size() > most_names) continue;
    const Capture& last = captures.back();
    if (last.kind == "lib" && name.starts_with("dll-")) {
      add_once(notes, msg("log.named-file", {last.text}));
    } else if (last.kind == "lib") {
      add_once(reading.libraries, last.text);
      if (captures.front().text != last.text)
        add_once(notes, msg("log.dependency", {captures.front().text, last.text}));
      add_once(notes, origin_of(last.text));
    } else if (values.empty()) {
      for (const Capture& capture : captures) {
        values.push_back(decoded(capture));
        const Messages both = {capture.text, values.back()};
        if (both[0] != both[1])
          notes.push_back(capture.kind == "cuda" ? msg("log.number.cuda", both)
                                                 : msg("log.number.cudnn", both));
      }
    }
  }
  std::erase(notes, Message());
  reading.finding.summary =
      msg("explain." + name, values.empty() ? Messages{listed(reading.libraries)} : values);
  add_quotes(reading, log, spans);
  append(reading.finding.evidence, notes);
  reading.finding.evidence.push_back(msg("explain." + name + ".why"));
  return reading;
}

/// The stretches that have been given a meaning: their ends, by their starts.
using Claims = std::map<size_t, size_t>;

bool overlaps(const Claims& claims, Span span) {
  const auto next = claims.lower_bound(span.end);
  return next != claims.begin() && std::prev(next)->second > span.start;
}

/// An error's line may have been wrapped before the words that were recognised.
std::vector<Span> unexplained_errors(const Log& log, const Claims& claims) {
  const std::vector<Span> lines = log.error_lines();
  std::vector<Span> unexplained;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view ahead = std::string_view(log.squeezed()).substr(lines[i].end, 200);
    size_t reach = lines[i].end + std::min(ahead.find('\n'), ahead.size());
    if (i + 1 < lines.size()) reach = std::min(reach, lines[i + 1].start);
    if (!overlaps(claims, {lines[i].start, reach})) unexplained.push_back(lines[i]);
  }
  return unexplained;
}

using Matches = std::map<std::string, std::vector<Match>>;

const std::string import_error = "import-error";

/// A framework tries a library under several names, and complains of each that fails.
bool is_served_later(const Match& miss, const Log& log, const Matcher& matcher) {
  const std::string& name = miss.captures.back().text;
  const std::string component = component_of(name);
  const auto is_later_one = [&](const Match& each) {
    return each.span.start >= miss.span.end && component_of(each.captures.back().text) == component &&
           each.captures.back().text != name;
  };
  if (component.empty()) return false;
  if (std::ranges::any_of(matcher.find("Successfully opened dynamic library {lib}"), is_later_one))
    return true;
  // From 2.5 on TensorFlow says nothing of a success. It would have complained of the plain name too.
  const std::string_view rest = std::string_view(log.squeezed()).substr(miss.span.end);
  return component == "cupti" && !suffix_of(name).empty() &&
         (contains(rest, "profilersession") || contains(rest, "activitybufferflushed")) &&
         !contains(rest, "cupti_error") &&
         std::ranges::none_of(matcher.find("Could not load dynamic library {lib}"), is_later_one) &&
         !contains(rest, "cupticouldnot") && !contains(rest, "cupti:error");
}

Matches known_messages(const Json& table, const Log& log, Claims& claims) {
  const Matcher matcher(log);
  Matches matches;
  std::map<std::string, bool> served;
  for (const Json& message : table.at("messages")) {
    for (const Json& pattern : message.at("patterns")) {
      for (Match& match : matcher.find(pattern)) {
        std::string name = meaning_of(message, match);
        if (name.empty() || overlaps(claims, match.span)) continue;
        if ((name == "cupti" || name == "cuda-library") && !match.captures.empty()) {
          const std::string& library = match.captures.back().text;
          if (!served.contains(library) && served.size() < most_quotes)
            served[library] = is_served_later(match, log, matcher);
          if (served.contains(library) && served.at(library)) name = "served";
        }
        claims[match.span.start] = match.span.end;
        matches[name].push_back(std::move(match));
      }
    }
  }
  return matches;
}

void drop_matches(Matches& matches, const std::string& name, const std::vector<Span>& lines) {
  if (!matches.contains(name)) return;
  std::erase_if(matches.at(name), [&](const Match& match) {
    return std::ranges::any_of(
        lines, [&](Span line) { return match.span.start < line.end && match.span.end > line.start; });
  });
  if (matches.at(name).empty()) matches.erase(name);
}

/// Whether a known message is that error's. Its message may go on for some lines, or have been wrapped.
bool tells_of(const std::vector<Match>& matches, const Reading& reading, const PrintedError& error,
              const Log& log) {
  const bool may_go_on = reading.finding.code != Code::HarmlessMessage && !error.is_crash &&
                         error.failure.lack != Lack::Module && error.failure.lack != Lack::Name;
  return std::ranges::any_of(error.lines, [&](Span line) {
    const std::string_view ahead = std::string_view(log.squeezed()).substr(line.end, may_go_on ? 200 : 0);
    const size_t end = line.end + std::min(ahead.find('\n'), ahead.size());
    return std::ranges::any_of(
        matches, [&](const Match& match) { return match.span.start < end && match.span.end > line.start; });
  });
}

Reading reading_of_test(const PrintedError& error, const Log& log) {
  Reading reading{.finding = {.code = Code::TestFailed, .severity = Severity::Error, .subject = "log"},
                  .failure = error.failure,
                  .is_only_traceback = true};
  reading.finding.summary = msg("log.test-failed", {error.failure.test, error.failure.text()});
  add_quotes(reading, log, error.lines);
  reading.finding.evidence.push_back(msg("log.test-failed.why"));
  return reading;
}

Reading reading_of(const PrintedError& error, const Log& log) {
  const Failure& failure = error.failure;
  const bool on_import =
      failure.lack != Lack::Nothing || std::ranges::any_of(failure.frames, [](const Frame& each) {
        return each.is_import() && !installed_part(each.file).empty();
      });
  if (!error.is_crash && !on_import && !failure.test.empty()) return reading_of_test(error, log);
  const Code code = error.is_crash ? Code::RunCrashed : on_import ? Code::ImportFailed : Code::NotRecognised;
  Reading reading{.finding = {.code = code,
                              .severity = Severity::Error,
                              .subject = "log",
                              .inconclusive = code != Code::ImportFailed},
                  .failure = failure,
                  .is_only_traceback = true};
  reading.finding.summary =
      code == Code::ImportFailed ? msg("explain.import-error") : msg("log.crashed", {failure.text()});
  add_quotes(reading, log, error.lines);
  reading.finding.evidence.push_back(code == Code::ImportFailed ? msg("explain.import-error.why")
                                     : !error.is_crash          ? msg("log.crashed.exception")
                                     : failure.type == "Killed" ? msg("log.crashed.killed")
                                                                : msg("log.crashed.native"));
  return reading;
}

}  // namespace

std::vector<Reading> read_log(const Log& log) {
  const Json table = parse_object(asset("schema/tables/logs.json"));
  const Json& meanings = table.at("meanings");
  PrintedErrors printed = errors_in(log);
  Claims claims;
  Matches matches = known_messages(table, log, claims);
  std::erase_if(printed.errors, [&](const PrintedError& error) {
    return matches.contains("handled") &&
           tells_of(matches.at("handled"), {.finding = {.code = Code::HarmlessMessage}},
                    {.lines = {error.lines.front()}}, log);
  });
  if (!printed.errors.empty()) matches.erase("handled");
  // That meaning is the last resort, for a traceback that the console has wrapped past reading.
  for (const auto* spans : {&printed.handled, &printed.repeated}) drop_matches(matches, import_error, *spans);

  for (const PrintedError& error : printed.errors) drop_matches(matches, import_error, error.lines);

  const bool cause_is_known = std::ranges::any_of(matches, [&](const auto& each) {
    return meanings.at(each.first).at("severity") == "error" && !meanings.at(each.first).contains("follows");
  });
  std::vector<Reading> readings;
  std::vector<bool> explained(printed.errors.size());
  for (const auto& [name, meaning] : meanings.items()) {
    if (!matches.contains(name)) continue;
    Reading reading = reading_of(name, meaning, matches.at(name), log);
    for (size_t i = 0; i < printed.errors.size(); ++i) {
      if (!tells_of(matches.at(name), reading, printed.errors[i], log)) continue;
      if (!reading.failure) reading.failure = printed.errors[i].failure;
      explained[i] = true;
    }
    if (!cause_is_known || !meaning.contains("follows")) readings.push_back(std::move(reading));
  }
  for (size_t i = 0; i < printed.errors.size(); ++i) {
    const PrintedError& error = printed.errors[i];
    const bool only_follows =
        cause_is_known &&
        (is_about_child({error.failure.type}) ||
         (error.failure.frames.empty() && (error.is_crash || error.failure.lack != Lack::Nothing)));
    if (!explained[i] && !only_follows) readings.push_back(reading_of(error, log));
    for (const Span line : error.lines) claims[line.start] = line.end;
  }
  for (const auto* spans : {&printed.handled, &printed.repeated}) {
    for (const Span line : *spans) claims[line.start] = line.end;
  }
  const std::vector<Span> unknown = unexplained_errors(log, claims);
  if (unknown.empty() && !readings.empty()) return readings;
  if (unknown.empty() && !printed.handled.empty()) {
    Reading& handled = readings.emplace_back(
        Reading{.finding = {.code = Code::HarmlessMessage, .subject = "log", .summary = msg("log.handled")}});
    add_quotes(handled, log, printed.handled);
    return readings;
  }
  Reading& rest = readings.emplace_back(
      Reading{.finding = {.code = Code::NotRecognised, .subject = "log", .inconclusive = true}});
  rest.finding.summary = unknown.empty() ? msg("log.unknown.nothing") : msg("log.unknown");
  add_quotes(rest, log, unknown);
  rest.finding.evidence.push_back(msg("log.unknown.why"));
  return readings;
}

}  // namespace gpuvigil
