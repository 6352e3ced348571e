#include "model/redact.hpp"

#include <cctype>

#include "model/text.hpp"

namespace gpuvigil {
namespace {

bool is_of_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// In any case, wherever no letter or digit adjoins.
std::string replace_word(std::string text, const std::string& word, const std::string& mark) {
  if (word.empty()) return text;
  const std::string folded = lower(text);
  std::string result;
  size_t done = 0;
  for (size_t at = folded.find(lower(word)); at != std::string::npos;
       at = folded.find(lower(word), at + word.size())) {
    const size_t end = at + word.size();
    const bool in_mark = at > 0 && text[at - 1] == '<' && end < text.size() && text[end] == '>';
    if (in_mark || (at > 0 && is_of_word(text[at - 1])) || (end < text.size() && is_of_word(text[end])))
      continue;
    result += text.substr(done, at - done) + mark;
    done = end;
  }
  return result + text.substr(done);
}

/// Replaces what follows each `lead`, up to one of `stops`.
std::string replace_after(const std::string& text, const std::string& lead, const char* stops,
                          const std::string& mark) {
  const std::string folded = lower(text);
  std::string result;
  size_t done = 0;
  for (size_t at = folded.find(lead); at != std::string::npos; at = folded.find(lead, done)) {
    at += lead.size();
    result.append(text, done, at - done);
    done = std::min(text.find_first_of(stops, at), text.size());
    if (done > at) result += mark;
  }
  return result.append(text, done);
}

std::string without_addresses(const std::string& text) {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", done)) {
    result.append(text, done, at + 3 - done);
    done = at + 3;
    if (text[done] == '/') continue;  // file:///
    const size_t end = std::min(text.find_first_of(" \t\n\"'", done), text.size());
    std::string rest = text.substr(done, end - done);
    // A password may hold a slash, and conda puts its tokens after /t/.
    rest = before(rest.substr(rest.rfind('@') + 1), "?");
    result +=
        "<host>" + replace_after(contains(rest, "/") ? "/" + after(rest, "/") : "", "/t/", "/", "<token>");
    done = end;
  }
  return result.append(text, done);
}

}  // namespace

std::string redacted(std::string text, const Identity& identity) {
  text = without_addresses(text);
  if (identity.home.size() > 3) {
    for (const char* slash : {"\\", "\\\\", "/"})
      text = replace_word(text, replace_all(identity.home, "\\", slash), "~");
  }
  text = replace_after(text, "/home/", "/ :;'\"\n", "<user>");
  for (const char* lead : {":\\users\\", ":\\\\users\\\\", "/users/"})
    text = replace_after(text, lead, "/\\;:'\"\n", "<user>");
  text = "\n" + text;
  for (const std::string start : {"\n", " ", ";", "'", "\""})
    text = replace_after(text, start + "\\\\", "\\ ", "<host>");
  text = replace_word(text.substr(1), identity.host, "<host>");
  text = replace_word(text, before(identity.host, "."), "<host>");
  return replace_word(text, identity.user, "<user>");
}

}  // namespace gpuvigil
