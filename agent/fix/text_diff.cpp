#include "fix/text_diff.hpp"

#include <map>

#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

/// Every line, marked. A line counts as kept unless one side has more of it than the other, which takes one
/// pass.
Strings marked_lines(const Strings& old, const Strings& now) {
  std::map<std::string, int> surplus;
  for (const std::string& line : old) ++surplus[line];
  for (const std::string& line : now) --surplus[line];
  Strings marked;
  for (size_t i = 0, j = 0; i < old.size() || j < now.size();) {
    if (i < old.size() && j < now.size() && old[i] == now[j]) {
      marked.push_back(" " + old[i++]);
      ++j;
    } else if (i < old.size() && (surplus[old[i]] > 0 || j == now.size() || surplus[now[j]] >= 0)) {
      --surplus[old[i]];
      marked.push_back("-" + old[i++]);
    } else {
      ++surplus[now[j]];
      marked.push_back("+" + now[j++]);
    }
  }
  return marked;
}

}  // namespace

Strings diff_lines(const std::string& before, const std::string& after) {
  const Strings marked =
      marked_lines(split(replace_all(before, "\r", ""), '\n'), split(replace_all(after, "\r", ""), '\n'));
  const auto is_shown = [](const std::string& line) {
    return line[0] != ' ' && !trim(line.substr(1)).empty();
  };
  const auto is_digest = [](const std::string& line) {
    return matches_any({"*sha256*", "*md5:*", "*content-hash*"}, line);
  };
  Strings lines;
  size_t digests = 0;
  for (size_t i = 0; i < marked.size(); ++i) {
    if (!is_shown(marked[i])) continue;
    if (is_digest(marked[i])) {
      ++digests;
      continue;
    }
    if (i > 0 && marked[i - 1][0] == ' ' && !trim(marked[i - 1]).empty() && !is_digest(marked[i - 1]))
      lines.push_back(marked[i - 1]);
    lines.push_back(marked[i]);
  }
  if (digests > 0) lines.push_back(" " + say("diff.digests", {std::to_string(digests)}));
  return lines;
}

std::optional<std::string> without_appended(std::string text, const std::string& appended) {
  const size_t at = text.rfind(appended);
  if (at == std::string::npos) return std::nullopt;
  // The first newline stays if lines have been added below, which it may be needed to set apart.
  const bool joins_lines = at > 0 && text[at - 1] != '\n' && at + appended.size() < text.size();
  return text.replace(at, appended.size(), joins_lines ? "\n" : "");
}

}  // namespace gpuvigil
