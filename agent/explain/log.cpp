#include "explain/log.hpp"

#include <array>

#include "model/json.hpp"
#include "os/console.hpp"

namespace gpuvigil {
namespace {

/// Whether the text starts like the shape, in which 9 stands for any digit.
bool starts_like(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::ranges::equal(shape, text.substr(0, shape.size()), [](char wanted, char c) {
           return wanted == '9' ? c >= '0' && c <= '9' : wanted == c;
         });
}

bool starts_record(std::string_view line) {
  constexpr std::array shapes = {"9999-99-99", "I9999 ", "W9999 ", "E9999 ", "F9999 ", "Traceback ("};
  return std::ranges::any_of(shapes, [&](const char* shape) { return starts_like(line, shape); });
}

bool reads_like_error(std::string_view line) {
  const std::string_view first_word = line.substr(0, line.find(' '));
  const std::string_view start = line.substr(0, 40);
  return first_word.ends_with("Error:") || first_word.ends_with("Exception:") ||
         (line.starts_with("ERROR") && !matches("ERROR *.py*", start)) ||
         line.starts_with("Segmentation fault") || starts_like(line, "E9999 ") ||
         starts_like(line, "F9999 ") ||
         (starts_record(line) &&
          (contains(start, ": E ") || contains(start, ": F ") || contains(start, "[E:")));
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\033[")) {
      for (i += 2; i < text.size() && text[i] >= ' ' && text[i] < '@';) ++i;
    } else if (text[i] != '\r') {
      plain += text[i];
    } else if (i + 1 < text.size() && text[i + 1] != '\n' && text[i + 1] != '\r') {
      plain += '\n';  // A progress bar, or an old Mac's line.
    }
  }
  return plain;
}

/// The length of the space or quote at the start of the text; zero if there is none.
size_t filler_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first <= ' ' || first == '\'' || first == '"' || first == '`' ? 1 : 0;
  for (const std::string_view filler : {"\u00A0", "\u3000", "\uFEFF", "‘", "’", "“", "”"}) {
    if (text.starts_with(filler)) return filler.size();
  }
  return 0;
}

std::string outputs_if_notebook(std::string text) {
  const Json notebook = contains(text, "\"nbformat\"") ? parse_object(text) : Json::object();
  if (!notebook.contains("cells")) return text;
  std::string outputs;
  for (const Json& cell : notebook.at("cells")) {
    for (const Json& output : cell.contains("outputs") ? cell.at("outputs") : Json()) {
      for (const char* key : {"text", "traceback"}) {
        for (const Json& piece : output.contains(key) ? output.at(key) : Json()) {
          if (piece.is_string()) outputs += trim(piece.get<std::string>(), "\n") + "\n";
        }
      }
    }
  }
  return outputs;
}

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

}  // namespace

Result<Log> Log::read(std::string_view bytes) {
  if (bytes.size() > size_limit) return Error{too_large()};
  const bool wide = bytes.starts_with("\xFF\xFE");
  if (!wide && bytes.substr(0, 16).find('\0') != std::string_view::npos)
    return Error{msg("refusal.log-not-text-utf")};
  // What is copied from a web page has spaces that do not break.
  Log log(replace_all(outputs_if_notebook(wide ? os::from_utf16(bytes) : std::string(bytes)), "\u00A0", " "));
  if (log.squeezed_.empty()) return Error{msg("refusal.log-empty")};
  return log;
}

Log::Log(std::string_view text) : text_(without_colours(text.substr(text.starts_with("\uFEFF") ? 3 : 0))) {
  for (size_t i = 0; i < text_.size();) {
    const std::string_view rest = std::string_view(text_).substr(i);
    const size_t skipped = rest[0] == '\n' && starts_record(rest.substr(1)) ? 0 : filler_length(rest);
    if (skipped == 0) {
      squeezed_ += rest[0];
      origins_.push_back(static_cast<std::uint32_t>(i));
    }
    i += std::max<size_t>(skipped, 1);
  }
  squeezed_ = lower(std::move(squeezed_));
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1))
    line_starts_.push_back(static_cast<std::uint32_t>(at + 1));
}

Log::Joint Log::joint_at(size_t position) const {
  if (position == 0 || position >= origins_.size()) return Joint::Space;
  const size_t next = origins_[position - 1] + 1;
  if (next == origins_[position]) return Joint::None;
  return text_[next] == '\n' ? Joint::Wrap : Joint::Space;
}

std::string Log::spelling(Span span) const {
  std::string spelled;
  for (size_t i = span.start; i < span.end; ++i) spelled += text_[origins_[i]];
  return spelled;
}

std::string Log::quote(Span span) const {
  constexpr size_t lead = 40;
  constexpr size_t tail = 120;
  const size_t first = origins_[span.start];
  const size_t last = origins_[std::min(span.end, span.start + 400) - 1];
  const size_t line_start = text_.rfind('\n', first) + 1;  // Zero if there is none.
  const size_t line_end = std::min(text_.find('\n', last), text_.size());
  const size_t start = first - line_start <= lead ? line_start : first;
  size_t end = std::min(line_end, last + tail);
  while (end < line_end && continues_character(text_[end])) ++end;
  return (start > line_start ? "… " : "") +
         trim(replace_all(replace_all(text_.substr(start, end - start), "\n", ""), "\t", " ")) +
         (end < line_end ? " …" : "");
}

size_t Log::line_number(size_t position) const {
  return static_cast<size_t>(std::ranges::upper_bound(line_starts_, origins_[position]) -
                             line_starts_.begin());
}

Span Log::line(size_t number) const {
  const auto first =
      static_cast<size_t>(std::ranges::lower_bound(origins_, line_starts_.at(number - 1)) - origins_.begin());
  return to_line_end({std::min(first, origins_.size() - 1), std::min(first + 1, origins_.size())});
}

Span Log::to_line_end(Span span) const {
  const size_t end = std::min(text_.find('\n', origins_[span.end - 1]), text_.size());
  return {span.start, static_cast<size_t>(std::ranges::lower_bound(origins_, end) - origins_.begin())};
}

std::vector<Span> Log::error_lines() const {
  std::vector<Span> lines;
  for (size_t start = 0; start < text_.size();) {
    start = std::min(text_.find_first_not_of(" \t\n", start), text_.size());
    const size_t end = std::min(text_.find('\n', start), text_.size());
    if (reads_like_error(std::string_view(text_).substr(start, end - start))) {
      const auto first = static_cast<size_t>(std::ranges::lower_bound(origins_, start) - origins_.begin());
      lines.push_back(to_line_end({first, first + 1}));
    }
    start = end;
  }
  return lines;
}

}  // namespace gpuvigil
