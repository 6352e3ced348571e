#include "explain/reading.hpp"

#include "explain/pattern.hpp"
#include "frameworks/tables.hpp"
#include "model/assets.hpp"
#include "model/json.hpp"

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

}  // namespace

std::vector<Reading> read_log(const Log& log) {
  const Json table = parse_object(asset("schema/tables/logs.json"));
  const Matcher matcher(log);
  Claims claims;
  std::map<std::string, std::vector<Match>> by_meaning;
  for (const Json& message : table.at("messages")) {
    for (const Json& pattern : message.at("patterns")) {
      for (Match& match : matcher.find(pattern)) {
        const std::string name = meaning_of(message, match);
        if (name.empty() || overlaps(claims, match.span)) continue;
        claims[match.span.start] = match.span.end;
        by_meaning[name].push_back(std::move(match));
      }
    }
  }

  const auto says_more = [&](const auto& each) {
    const Json& meaning = table.at("meanings").at(each.first);
    return meaning.at("severity") == "error" && !meaning.contains("follows");
  };
  const bool cause_is_known = std::ranges::any_of(by_meaning, says_more);
  std::vector<Reading> readings;
  for (const auto& [name, meaning] : table.at("meanings").items()) {
    if (by_meaning.contains(name) && !(cause_is_known && meaning.contains("follows")))
      readings.push_back(reading_of(name, meaning, by_meaning.at(name), log));
  }

  const std::vector<Span> unknown = unexplained_errors(log, claims);
  if (unknown.empty() && !readings.empty()) return readings;
  Reading& rest = readings.emplace_back(
      Reading{.finding = {.code = Code::NotRecognised, .subject = "log", .inconclusive = true}});
  rest.finding.summary = unknown.empty() ? msg("log.unknown.nothing") : msg("log.unknown");
  add_quotes(rest, log, unknown);
  rest.finding.evidence.push_back(msg("log.unknown.why"));
  return readings;
}

}  // namespace gpuvigil
