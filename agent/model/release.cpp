#include "model/release.hpp"

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>

#include "base/text.hpp"
#include "base/version.hpp"

namespace gpuvigil {
namespace {

constexpr std::int64_t none = -1;
constexpr std::int64_t last = std::numeric_limits<std::int64_t>::max();

struct Release {
  std::int64_t epoch = 0;
  std::vector<std::int64_t> numbers;
  std::int64_t phase = none;  ///< 0, 1 and 2 stand for a, b and rc.
  std::int64_t pre = none;
  std::int64_t post = none;
  std::int64_t dev = none;
  Strings local;

  auto base() const {
    std::vector<std::int64_t> short_form = numbers;
    while (!short_form.empty() && short_form.back() == 0) short_form.pop_back();
    return std::pair(epoch, short_form);
  }

  /// What releases are ordered by. The local part is left out: no range compares it by size.
  auto rank() const {
    const bool only_dev = phase == none && post == none && dev != none;
    return std::tuple(base(), phase != none || only_dev ? phase : last, pre, post, dev == none ? last : dev);
  }
};

class ReleaseReader {
 public:
  explicit ReleaseReader(std::string_view text) : text_(lower(trim(text))), rest_(text_) {}

  std::optional<Release> read() {
    Release release;
    skip("v");
    if (contains(rest_, "!")) {
      release.epoch = number();
      if (release.epoch == none || !skip("!")) return std::nullopt;
    }
    do {
      release.numbers.push_back(number());
    } while (digit_after(".") && skip("."));
    if (release.numbers.front() == none) return std::nullopt;

    std::int64_t phase = 0;
    for (const Strings& words : {Strings{"alpha", "a"}, {"beta", "b"}, {"preview", "pre", "rc", "c"}}) {
      release.pre = suffix(words);
      if (release.pre != none) {
        release.phase = phase;
        break;
      }
      ++phase;
    }
    release.post = digit_after("-") && skip("-") ? number() : suffix({"post", "rev", "r"});
    release.dev = suffix({"dev"});
    if (!skip("+")) return rest_.empty() ? std::optional(release) : std::nullopt;
    release.local = split(replace_all(replace_all(std::string(rest_), "-", "."), "_", "."), '.');
    for (std::string& part : release.local) {
      if (part.find_first_not_of("0123456789") == std::string::npos)
        part.erase(0, part.find_first_not_of('0'));
    }
    return release;
  }

 private:
  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool skip_separator() { return skip(".") || skip("-") || skip("_"); }

  bool digit_after(std::string_view marks) const {
    return rest_.size() > 1 && contains(marks, rest_.substr(0, 1)) && rest_[1] >= '0' && rest_[1] <= '9';
  }

  std::int64_t number() {
    std::int64_t value = none;
    if (rest_.starts_with('-')) return none;
    rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr - rest_.data());
    return value;
  }

  /// The number of a part such as ".post1", where separators and the number may be left out.
  std::int64_t suffix(const Strings& words) {
    const std::string_view start = rest_;
    skip_separator();
    if (std::ranges::none_of(words, [this](const std::string& word) { return skip(word); })) {
      rest_ = start;
      return none;
    }
    skip_separator();
    return std::max<std::int64_t>(number(), 0);
  }

  std::string text_;
  std::string_view rest_;
};

bool has_prefix(Release release, const Release& prefix) {
  release.numbers.resize(prefix.numbers.size());
  return release.epoch == prefix.epoch && release.numbers == prefix.numbers;
}

/// "<2" leaves out the pre-releases of 2.
bool is_below(const Release& release, Release limit) {
  if (limit.pre == none && limit.dev == none) limit.dev = 0;
  return release.rank() < limit.rank();
}

/// ">2" leaves out the post-releases of 2.
bool is_above(const Release& release, Release limit) {
  if (limit.post == none && limit.dev == none) limit.post = last;
  return release.rank() > limit.rank();
}

bool meets(const Release& release, std::string_view as_written, const std::string& clause) {
  const std::string sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const std::string operand = trim(clause.substr(sign.size()));
  if (sign == "===") return lower(operand) == lower(trim(as_written));
  const bool wildcard = operand.ends_with(".*");
  auto limit = ReleaseReader(wildcard ? before(operand, ".*") : operand).read();
  if (!limit) return true;
  if (sign == "==" || sign == "!=") {
    const bool same_build = limit->local.empty() || limit->local == release.local;
    return (wildcard ? has_prefix(release, *limit) : release.rank() == limit->rank() && same_build) ==
           (sign == "==");
  }
  if (sign == "<") return is_below(release, *limit);
  if (sign == ">") return is_above(release, *limit);
  if (sign == "<=") return release.rank() <= limit->rank();
  const bool at_least = release.rank() >= limit->rank();
  if (sign != "~=") return at_least || sign != ">=";
  limit->numbers.pop_back();
  return at_least && has_prefix(release, *limit);
}

}  // namespace

bool satisfies(std::string_view version, std::string_view range) {
  const auto release = ReleaseReader(version).read();
  return !release || std::ranges::all_of(split(range, ','), [&](const std::string& clause) {
    return meets(*release, version, trim(clause));
  });
}

std::string both_ranges(const std::string& one, const std::string& other) {
  Strings clauses;
  for (const std::string& clause : split(one + "," + other, ',')) {
    if (!clause.empty()) add_once(clauses, clause);
  }
  return join(clauses, ",");
}

bool is_release(std::string_view version) { return ReleaseReader(version).read().has_value(); }

// If any does, one that a clause names does, or one just above that, or the lowest of all.
bool ranges_overlap(const std::string& one, const std::string& other) {
  Strings versions = {"0"};
  for (const std::string& clause : split(one + "," + other, ',')) {
    const std::string named = trim(trim(clause, "<>=!~ "), ".*");
    if (!named.empty())
      append(versions, {named, Version(named).text(4) + ".0.0.1", std::to_string(Version(named)[0] + 1)});
  }
  return std::ranges::any_of(versions, [&](const std::string& each) {
    return is_release(each) && satisfies(each, one) && satisfies(each, other);
  });
}

}  // namespace gpuvigil
