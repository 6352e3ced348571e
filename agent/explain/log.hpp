#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "messages/result.hpp"

namespace gpuvigil {

/// A stretch of a log's squeezed text.
struct Span {
  size_t start = 0;
  size_t end = 0;
};

/// A log, made ready for searching. Consoles wrap lines at any point, with or without a space, and colour
/// them. So it is searched in a squeezed form, in lower case and with no spaces, line breaks, quotes or
/// colours, where each character remembers its place in the text. Only the start of a new record is kept,
/// as a newline.
class Log {
 public:
  static constexpr size_t size_limit = size_t{8} << 20;
  static Message too_large() { return msg("page.log-larger-than-limit"); }

  /// The bytes of a file: UTF-8 or, with its byte-order mark, UTF-16. Of a notebook, its outputs count.
  static Result<Log> read(std::string_view bytes);
  explicit Log(std::string_view text);

  const std::string& text() const { return text_; }
  const std::string& squeezed() const { return squeezed_; }

  enum class Joint { None, Wrap, Space };
  /// What stood between the squeezed character at `position` and the one before it.
  Joint joint_at(size_t position) const;
  /// The stretch as it was spelled, still without spaces.
  std::string spelling(Span span) const;
  /// The stretch with some of its surroundings, on one line.
  std::string quote(Span span) const;
  size_t line_number(size_t position) const;
  /// The lines that read like the report of an error.
  std::vector<Span> error_lines() const;
  /// The line of that number, from 1.
  Span line(size_t number) const;
  /// From the start of the span to the end of the line that it ends on.
  Span to_line_end(Span span) const;

 private:
  std::string text_;  ///< Without colours and carriage returns.
  std::string squeezed_;
  std::vector<std::uint32_t> origins_;
  std::vector<std::uint32_t> line_starts_ = {0};
};

}  // namespace gpuvigil
