#include "explain/pattern.hpp"

#include <utility>

#include "model/library.hpp"

namespace gpuvigil {
namespace {

constexpr size_t longest_gap = 300;
constexpr size_t longest_name = 80;
constexpr size_t most_matches = 500;

bool is_numeral(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c >= 'a' && c <= 'z'; }
bool is_of_name(char c) { return is_numeral(c) || is_letter(c) || contains("_+-.", {&c, 1}); }

}  // namespace

Matcher::Matcher(const Log& log) : log_(log), text_(log.squeezed()) {
  for (size_t dot = text_.find('.'); dot != std::string_view::npos; dot = text_.find('.', dot + 1)) {
    for (const std::string_view extension : {".so", ".dll", ".pyd"}) {
      if (const auto name = name_around(dot, extension)) names_.push_back(*name);
    }
  }
}

size_t Matcher::end_of_number(size_t start) const {
  size_t end = start;
  for (size_t i = start; i < text_.size() && i < start + 16; ++i) {
    if (i > start && log_.joint_at(i) == Log::Joint::Space) break;
    if (is_numeral(text_[i])) {
      end = i + 1;
    } else if (text_[i] != '.' || end != i) {
      break;
    }
  }
  return end;
}

std::optional<Matcher::Name> Matcher::name_around(size_t dot, std::string_view extension) const {
  if (!text_.substr(dot).starts_with(extension)) return std::nullopt;
  Name name{.earliest = dot, .end = dot + extension.size()};
  for (size_t i = dot; i < name.end; ++i) {
    if (log_.joint_at(i) == Log::Joint::Space) return std::nullopt;
  }
  if (extension == ".so" && log_.joint_at(name.end) != Log::Joint::Space) name.end = end_of_number(name.end);
  if (log_.joint_at(name.end) == Log::Joint::None && is_letter(text_[name.end])) return std::nullopt;

  // It reaches back over a line break only if that makes a name of one of the usual kinds, or ends a path.
  std::optional<size_t> likely;
  std::optional<size_t> shortest;
  while (name.earliest > 0 && dot - name.earliest < longest_name && is_of_name(text_[name.earliest - 1]) &&
         log_.joint_at(name.earliest) != Log::Joint::Space) {
    const size_t start = --name.earliest;
    if (log_.joint_at(start) == Log::Joint::None && is_of_name(text_[start - 1])) continue;
    if (!shortest) shortest = start;
    if (!likely &&
        (text_.substr(start).starts_with("lib") || !component_of(log_.spelling({start, name.end})).empty()))
      likely = start;
  }
  if (!shortest) return std::nullopt;
  const bool ends_path = name.earliest > 0 && contains("/\\", text_.substr(name.earliest - 1, 1));
  name.likely = likely.value_or(ends_path ? name.earliest : *shortest);
  return name;
}

std::vector<Matcher::Piece> Matcher::parse(const std::string& pattern) {
  const Log squeezer(pattern);
  std::vector<Piece> pieces;
  bool after_gap = false;
  for (std::string_view rest = squeezer.squeezed(); !rest.empty();) {
    const std::string inside = rest[0] == '{' ? before(rest.substr(1), "}") : "";
    if (rest[0] == '*') {
      after_gap = true;
    } else if (has(Strings{"lib", "number", "cudnn", "cuda"}, inside)) {
      pieces.push_back({.capture = inside, .after_gap = std::exchange(after_gap, false)});
      rest.remove_prefix(inside.size() + 1);
    } else {
      if (pieces.empty() || after_gap || !pieces.back().capture.empty())
        pieces.push_back({.after_gap = std::exchange(after_gap, false)});
      pieces.back().literal += rest[0];
    }
    rest.remove_prefix(1);
  }
  return pieces;
}

std::optional<Span> Matcher::fit(const Piece& piece, size_t position) const {
  const std::string_view ahead = text_.substr(position, (piece.after_gap ? longest_gap : 0) + longest_name);
  const std::string_view record = ahead.substr(0, ahead.find('\n'));
  if (piece.capture == "lib") {
    const auto name = std::ranges::upper_bound(names_, position, {}, &Name::end);
    if (name == names_.end() || name->end > position + record.size()) return std::nullopt;
    if (piece.after_gap) return Span{std::max(name->likely, position), name->end};
    return name->earliest <= position ? std::optional(Span{position, name->end}) : std::nullopt;
  }
  const size_t at = piece.capture.empty() ? record.find(piece.literal) : record.find_first_of("0123456789");
  if (at == std::string_view::npos || (at > 0 && !piece.after_gap)) return std::nullopt;
  const size_t start = position + at;
  return Span{start, piece.capture.empty() ? start + piece.literal.size() : end_of_number(start)};
}

std::vector<Match> Matcher::find(const std::string& pattern) const {
  const std::vector<Piece> pieces = parse(pattern);
  std::vector<Match> matches_found;
  const auto try_at = [&](size_t start) {
    Match match{.span = {start, start}};
    for (const Piece& piece : pieces) {
      const std::optional<Span> span = fit(piece, match.span.end);
      if (!span) return;
      match.span.end = span->end;
      if (!piece.capture.empty()) match.captures.push_back({piece.capture, log_.spelling(*span)});
    }
    matches_found.push_back(std::move(match));
  };
  const std::string& anchor = pieces.front().literal;
  if (anchor.empty()) {
    for (auto name = names_.begin(); name != names_.end() && matches_found.size() < most_matches; ++name)
      try_at(name->likely);
    return matches_found;
  }
  for (size_t at = text_.find(anchor); at != std::string_view::npos && matches_found.size() < most_matches;
       at = text_.find(anchor, at + 1))
    try_at(at);
  return matches_found;
}

}  // namespace gpuvigil
