#include "model/dependency.hpp"

#include "model/release.hpp"

namespace gpuvigil {
namespace {

constexpr const char* name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
constexpr size_t most_tokens = 512;  // Which also bounds the nesting.

/// Words, signs, brackets, and strings, which keep their opening quote.
Strings marker_tokens(const std::string& text) {
  Strings tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t", at)) != std::string::npos;) {
    const bool quoted = text[at] == '"' || text[at] == '\'';
    const char* kind = contains("<>=!~", {&text[at], 1}) ? "<>=!~" : name_characters;
    const size_t end =
        quoted ? text.find(text[at], at + 1) : std::max(at + 1, text.find_first_not_of(kind, at));
    tokens.push_back(text.substr(at, end - at));
    at = std::min(end, text.size()) + (quoted ? 1 : 0);
  }
  return tokens;
}

class MarkerReader {
 public:
  MarkerReader(const std::string& marker, const StringMap& values)
      : tokens_(marker_tokens(marker)), values_(values) {}

  bool holds() { return tokens_.size() <= most_tokens && any() && at_ == tokens_.size(); }

 private:
  std::string next() { return at_++ < tokens_.size() ? tokens_[at_ - 1] : ""; }

  bool skip(std::string_view token) {
    if (at_ >= tokens_.size() || tokens_[at_] != token) return false;
    ++at_;
    return true;
  }

  bool any() {
    bool result = all();
    while (skip("or")) result = all() || result;
    return result;
  }

  bool all() {
    bool result = one();
    while (skip("and")) result = one() && result;
    return result;
  }

  bool one() {
    if (skip("(")) {
      const bool result = any();
      return skip(")") && result;
    }
    const std::string left = next();
    const bool negated = skip("not");
    const std::string sign = next();
    return compare(left, sign, next()) != negated;
  }

  bool compare(const std::string& left, const std::string& sign, const std::string& right) const {
    const auto value = [&](const std::string& token) {
      const bool quoted = token.starts_with('"') || token.starts_with('\'');
      const std::string text = quoted ? token.substr(1) : value_of(values_, replace_all(token, ".", "_"));
      return left == "extra" || right == "extra" ? normalise_name(text) : text;
    };
    const std::string a = value(left);
    const std::string b = value(right);
    if (sign == "in") return contains(b, a);
    if ((left.ends_with("_version") || right.ends_with("_version")) && is_release(a))
      return satisfies(a, sign + b);
    return a == b ? sign.ends_with('=') && sign != "!=" : sign == "!=";
  }

  Strings tokens_;
  const StringMap& values_;
  size_t at_ = 0;
};

}  // namespace

std::string normalise_name(const std::string& name) {
  Strings words = split(replace_all(replace_all(lower(name), "_", "-"), ".", "-"), '-');
  std::erase(words, "");
  return join(words, "-");
}

Dependency parse_dependency(const std::string& text) {
  // A URL may hold semicolons, so there a space has to come before the marker's.
  const bool by_url = contains(before(text, ";"), "@");
  const std::string mark = by_url ? " ;" : ";";
  const std::string head = replace_all(trim(before(text, mark)), " ", "");
  const std::string name = head.substr(0, head.find_first_not_of(name_characters));
  std::string rest = head.substr(name.size());
  Dependency dependency{.name = normalise_name(name), .marker = trim(after(text, mark))};
  if (rest.starts_with('[')) {
    for (const std::string& extra : split(before(rest.substr(1), "]"), ','))
      dependency.extras.push_back(normalise_name(extra));
    rest = after(rest, "]");
  }
  if (!by_url) dependency.range = trim(rest, "()");
  return dependency;
}

bool marker_holds(const std::string& marker, const StringMap& values) {
  return marker.empty() || MarkerReader(marker, values).holds();
}

}  // namespace gpuvigil
