#include "base/redact.hpp"

#include <cctype>

#include "base/text.hpp"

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

Strings words_of(std::string text, std::string_view separators) {
  std::ranges::replace_if(text, [&](char c) { return contains(separators, {&c, 1}); }, '\n');
  return lines_of(text);
}

/// Names and versions are short, or have dots and dashes between short parts.
bool looks_generated(const std::string& word) {
  return std::ranges::any_of(words_of(word, "./\\-_+%"), [](const std::string& part) {
    const auto digits = std::ranges::count_if(part, [](char c) { return c >= '0' && c <= '9'; });
    return part.size() >= 20 || (part.size() >= 10 && digits > 0 && digits < std::ssize(part));
  });
}

Strings secrets_of_address(const std::string& address) {
  const std::string rest = after(address, "://");
  const std::string place = before(rest, "?");
  // A password may hold a slash, and git+https://host/repository@commit has no login.
  const size_t at = place.rfind('@', contains(before(place, "/"), ":") ? std::string::npos : place.find('/'));
  const std::string login = at == std::string::npos ? "" : place.substr(0, at);
  Strings secrets = {contains(login, ":") ? after(login, ":") : login, after(rest, "?")};
  if (before(address, "://").ends_with("ssh") && !contains(login, ":")) secrets.front().clear();
  const Strings parts = rest.starts_with('/') ? Strings() : split(before(place.substr(at + 1), "@"), '/');
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i - 1] == "t" || (looks_generated(parts[i]) && !contains(parts[i], ".")))
      secrets.push_back(parts[i]);
  }
  std::erase(secrets, "");
  return secrets;
}

}  // namespace

std::string without_credentials(const std::string& text) {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", done)) {
    const size_t end = std::min(text.find_first_of(" \t\r\n\"'`", at), text.size());
    const size_t scheme = std::max(done, at - std::min<size_t>(at, 3));
    std::string shown = text.substr(at, end - at);
    for (const std::string& secret : secrets_of_address(text.substr(scheme, end - scheme)))
      shown = replace_all(shown, secret, "****");
    result.append(text, done, at - done).append(shown);
    done = end;
  }
  return result.append(text, done);
}

Strings secrets_in(const std::string& command) {
  constexpr size_t shortest = 4;
  const Strings announcers = {"*key",    "*token", "*secret", "*password",
                              "*passwd", "*auth",  "bearer",  "basic"};
  Strings secrets;
  bool is_announced = false;
  for (const std::string& word : words_of(command, " \t\"';&|()")) {
    const std::string value =
        contains(word, "=") && !contains(before(word, "="), "://") ? after(word, "=") : "";
    const bool is_assignment = !word.starts_with('-') && !contains(word, "==");
    const bool names_secret = matches_any(announcers, lower(trim(before(word, "="), ":")));
    append(secrets, secrets_of_address(word));
    if (is_announced || (value.empty() && looks_generated(word) && !contains(word, ".py")))
      secrets.push_back(word);
    if (is_assignment || names_secret || looks_generated(value)) secrets.push_back(value);
    is_announced = value.empty() && (names_secret || word.ends_with('='));
  }
  std::erase_if(secrets, [](const std::string& each) { return each.size() < shortest; });
  std::ranges::stable_sort(secrets, std::greater(), &std::string::size);
  return secrets;
}

std::string without_secrets(std::string text, const Strings& secrets) {
  constexpr size_t telling = 8;
  for (const std::string& secret : secrets) {
    const std::string stars(secret.size(), '*');
    text = secret.size() < telling ? replace_word(text, secret, stars) : replace_all(text, secret, stars);
    // pytest cuts the middle out of a long value.
    for (size_t size = secret.size(); size >= telling && looks_generated(secret) && !contains(secret, "://");
         --size) {
      text = replace_all(text, secret.substr(0, size) + "...", "****...");
      text = replace_all(text, "..." + secret.substr(secret.size() - size), "...****");
    }
  }
  return text;
}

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
