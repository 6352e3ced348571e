#include "inventory/shell_trace.hpp"

#include "base/paths.hpp"

namespace gpuvigil {
namespace {

constexpr size_t most_paths = 512;

/// The byte of an escape within $'...', as shells write what their locale cannot print: \344 or zsh's \M-d.
char escaped_byte(std::string_view line, size_t& at) {
  if (line.substr(at, 2) == "M-" && at + 2 < line.size()) {
    at += 3;
    const bool control = line.substr(at - 1, 3) == "\\C-" && at + 2 < line.size();
    if (control) at += 3;
    return static_cast<char>((line[at - 1] & (control ? 0x1f : 0x7f)) | 0x80);
  }
  int code = 0;
  const size_t start = at;
  for (; at < std::min(line.size(), start + 3) && line[at] >= '0' && line[at] <= '7'; ++at)
    code = (code * 8) + (line[at] - '0');
  return at > start ? static_cast<char>(code) : line[at++];
}

/// The words of one line, without the quoting that the shell has added.
Strings words_in(std::string_view line) {
  enum class Quote { None, Plain, WithEscapes };
  Strings words(1);
  Quote quote = Quote::None;
  for (size_t at = 0; at < line.size();) {
    const char c = line[at++];
    if (c == '\'') {
      quote = quote == Quote::None ? Quote::Plain : Quote::None;
    } else if (quote == Quote::None && c == '$' && line.substr(at, 1) == "'") {
      quote = Quote::WithEscapes;
      ++at;
    } else if (c == '\\' && quote != Quote::Plain && at < line.size()) {
      words.back() += quote == Quote::WithEscapes ? escaped_byte(line, at) : line[at++];
    } else if (c == ' ' && quote == Quote::None) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

/// Without the mark of a traced line: "++" in bash and sh, "+FILE:LINE>" in zsh, "-->" in fish, none in tcsh,
/// or whatever the user has made of PS4. A mark ends in punctuation, as no command's name does.
Strings command_in(std::string_view line) {
  Strings words = words_in(line);
  static const Strings commands = {"source", ".", "[", "[[", "test", "builtin", "command", "export", "exec"};
  const auto is_mark = [](const std::string& word) {
    return word.empty() || contains("+>:)]", word.substr(word.size() - 1));
  };
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_mark(words[i - 1]) && (has(commands, words[i]) || i + 1 == words.size()))
      return {words.begin() + static_cast<std::ptrdiff_t>(i), words.end()};
  }
  return words;
}

void note_path(Strings& all, const std::string& folder, const std::string& word) {
  const std::string path = paths::join(folder, word);
  const bool is_stream = paths::is_within(path, "/dev") || paths::is_within(path, "/proc") || word == "-";
  if (!word.empty() && !is_stream && all.size() < most_paths) add_once(all, path);
}

}  // namespace

ShellTrace read_trace(std::string_view output, const std::string& folder) {
  ShellTrace trace;
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(output.size(), line.size() + 1));
    if (line.starts_with('+') &&
        line.ends_with("> <sourcetrace>")) {  // zsh names its own start-up files too.
      note_path(trace.sourced, folder, std::string(line.substr(1, line.rfind(':') - 1)));
      continue;
    }
    Strings words = command_in(line);
    if (words.size() > 1 && words[0] == "exec") trace.reaches_exec = words[1] == "/bin/sh";
    if (words.size() > 1 && has(Strings{"builtin", "command", "export"}, words[0]))
      words.erase(words.begin());
    if (words.size() > 1 && (words[0] == "source" || words[0] == "."))
      note_path(trace.sourced, folder, words[words[1] == "--" && words.size() > 2 ? 2 : 1]);
    for (size_t i = 1; i + 1 < words.size() && has(Strings{"[", "[[", "test"}, words[0]); ++i) {
      if (has(Strings{"-f", "-r", "-e", "-s", "-d"}, words[i]) && paths::is_absolute(words[i + 1]))
        note_path(trace.tested, folder, words[i + 1]);
    }
    if (line.starts_with('+') && words.size() == 1 && contains(words[0], "="))
      trace.assigned[before(words[0], "=")] = after(words[0], "=");
  }
  return trace;
}

}  // namespace gpuvigil
