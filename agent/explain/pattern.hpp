#pragma once

#include <string>
#include <vector>

#include "explain/log.hpp"

namespace gpuvigil {

struct Capture {
  std::string kind;  ///< "lib", "number", "cudnn" or "cuda".
  std::string text;
};

struct Match {
  Span span;
  std::vector<Capture> captures;
};

/// Finds the patterns of schema/tables/logs.json in one log.
class Matcher {
 public:
  explicit Matcher(const Log& log);

  /// At most some hundreds, so that a log which repeats itself costs no more than one that does not.
  std::vector<Match> find(const std::string& pattern) const;

 private:
  /// A library's file name. Where a line break lies within reach, its start is not certain.
  struct Name {
    size_t earliest = 0;
    size_t likely = 0;
    size_t end = 0;
  };
  struct Piece {
    std::string literal;
    std::string capture;
    bool after_gap = false;
  };

  static std::vector<Piece> parse(const std::string& pattern);
  std::optional<Name> name_around(size_t dot, std::string_view extension) const;
  size_t end_of_number(size_t start) const;
  /// Where a piece fits at `position` or, after a gap, not far behind it.
  std::optional<Span> fit(const Piece& piece, size_t position) const;

  const Log& log_;
  std::string_view text_;
  std::vector<Name> names_;  ///< In order.
};

}  // namespace gpuvigil
