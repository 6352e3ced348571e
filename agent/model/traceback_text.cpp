// Reads tracebacks out of a log. No list of prefixes is involved: whatever stands before the words that
// Python itself prints is the prefix, and lines with the same prefix belong together.
#include "model/traceback_text.hpp"

#include <map>
#include <optional>
#include <utility>

namespace gpuvigil {

namespace {

constexpr size_t longest_line = 2000;
constexpr size_t longest_prefix = 200;
constexpr size_t most_chains = 200;
constexpr size_t most_message_lines = 80;
constexpr size_t most_printed_frames = 400;
constexpr auto nowhere = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_of_identifier(char c) {
  return is_digit(c) || is_capital(c) || (c >= 'a' && c <= 'z') || c == '_' || c == '.';
}

bool is_elapsed_time(const std::string& word) {
  const std::string number = trim(word, "[]s");
  return contains(number, ".") && is_digit(number[0]) &&
         number.find_first_not_of("0123456789.") == std::string::npos;
}

/// What tells one process's prefix from another's: its words, without dates, times and pytest's mark.
std::string stream_of(std::string_view prefix) {
  Strings words = split(replace_all(std::string(prefix), "\t", " "), ' ');
  const bool has_columns = std::ranges::count(prefix, '\t') > 1;  // Kaggle numbers each line.
  std::erase_if(words, [&](const std::string& word) {
    return word.empty() || word == "E" || word == "│" || std::ranges::count_if(word, is_digit) > 5 ||
           is_elapsed_time(word) || (has_columns && is_digit(word[0]));
  });
  return join(words, " ");
}

size_t indent_of(std::string_view prefix) { return prefix.size() - (prefix.find_last_not_of(' ') + 1); }

bool is_error_name(std::string_view type) {
  const std::string_view own = type.substr(type.rfind('.') + 1);
  return !own.empty() && is_capital(own[0]) &&
         matches_any({"*Error", "*Exception", "*Exit", "*Interrupt", "*NotFound"}, own);
}

struct FrameLine {
  std::string_view prefix;
  Frame frame;
};

/// Python's `File "x.py", line 3, in f`; IPython's `File x.py:3, in f(a)` and `x.py in f(a)`; pytest's
/// `x.py:3: in f`.
std::optional<FrameLine> frame_in(std::string_view line) {
  if (const size_t at = line.find("File \""); at != nowhere && contains(line.substr(at), "\", line ")) {
    const std::string function = trim(after(after(line.substr(at), "\", line "), " in "));
    return FrameLine{line.substr(0, at),
                     {before(line.substr(at + 6), "\", line "), function.empty() ? "<module>" : function}};
  }
  for (const std::string_view cell : {"Cell In[", "Input In [", "<ipython-input-"}) {
    if (const size_t at = line.find(cell); at != nowhere)
      return FrameLine{line.substr(0, at), {"<cell>", "<module>"}};
  }
  const size_t end = std::min(line.find(".py:"), line.find(".py in "));
  if (end == nowhere || (line[end + 3] == ':' && (end + 4 >= line.size() || !is_digit(line[end + 4]))))
    return std::nullopt;
  const std::string_view rest = line.substr(end + 3);
  const size_t named = line.substr(0, end).find("File ");
  const std::string tail =
      trim(rest.substr(std::min(rest.find_first_not_of(":0123456789"), rest.size())), " ,│");
  // A warning and a logger's line name their files in the same way.
  if (!tail.starts_with("in ") && !(named != nowhere && tail.empty()) &&
      !(contains(rest, ": ") && is_error_name(tail) && !contains(tail, " ")) &&
      !(rest.ends_with(":") && tail.empty()))
    return std::nullopt;
  const size_t drive = line.substr(0, end).find(":\\");
  const size_t start = named != nowhere                ? named + 5
                       : drive != nowhere && drive > 0 ? drive - 1
                                                       : line.rfind(' ', end) + 1;
  const std::string function = tail.starts_with("in ") ? before(tail.substr(3), "(")
                               : named != nowhere      ? "<module>"
                                                       : "?";
  return FrameLine{line.substr(0, named != nowhere ? named : start),
                   {std::string(line.substr(start, end + 3 - start)), function}};
}

std::string crash_in(std::string_view line) {
  for (const char* signal : {"Segmentation fault", "Illegal instruction", "Bus error",
                             "Floating point exception", "Aborted", "Killed"}) {
    const size_t at = line.find(signal);
    if (const size_t zsh = line.find("zsh: ");
        zsh != nowhere && line.substr(zsh + 5).starts_with(lower(signal).substr(0, 5)))
      return signal;
    // Before it stands nothing, a prefix, a progress bar or the number of the process.
    const std::string ahead = trim(line.substr(0, at));
    if (at == nowhere || (!ahead.empty() && !contains("0123456789:|])Z", ahead.substr(ahead.size() - 1))))
      continue;
    const std::string_view rest = line.substr(at + std::string_view(signal).size());
    if (rest.empty() || rest.starts_with("  ") || rest.starts_with(" (core") ||
        (matches(": *", rest) && rest.size() < 5))
      return signal;
  }
  static const std::vector<std::pair<std::string, Strings>> reports = {
      {"Segmentation fault",
       {"(SIGSEGV)", "signal 11", "code 139", "0xC0000005", "-1073741819", "access violation"}},
      {"Aborted", {"(SIGABRT)", "code 134"}},
      {"Killed", {"(SIGKILL)", ": Out Of Memory", "code 137", "OOMKilled", "oom-kill", "oom_kill"}}};
  for (const auto& [signal, marks] : reports) {
    if (std::ranges::any_of(marks, [&](const std::string& mark) { return contains(line, mark); }))
      return signal;
  }
  return {};
}

class TracebackReader {
 public:
  void take(std::string_view line, size_t number) {
    number_ = number;
    if (take_test_heading(line) || take_test_verdict(line) || take_link(line) || take_header(line) ||
        take_frame(line) || take_assertion(line) || take_error(line) || take_crash(line))
      return;
    take_text(line);
  }

  std::vector<PrintedChain> finish() {
    for (auto& [name, stream] : streams_) {
      if (stream.link != Link::None && stream.chain) chains_[*stream.chain].is_cut = true;
    }
    return std::move(chains_);
  }

 private:
  enum class Link { None, Cause, Context };
  enum class Part { Nothing, Frames, Message, CrashFrames };

  struct Stream {
    Part part = Part::Nothing;
    size_t indent = 0;  ///< Of an exception's own line, behind the prefix.
    std::vector<Frame> frames;
    std::optional<size_t> chain;
    Link link = Link::None;
    bool has_header = false;
    size_t message_lines = 0;
  };

  Stream& stream_at(std::string_view prefix) {
    if (streams_.size() > most_chains) streams_.clear();
    return streams_[last_ = stream_of(prefix.substr(0, longest_prefix))];
  }

  void add(Stream& stream, Raised raised) {
    if (stream.link == Link::None || !stream.chain || chains_[*stream.chain].chain.size() > 20) {
      if (chains_.size() == most_chains) chains_.back() = {};  // The first and the very last are kept.
      if (chains_.size() < most_chains) chains_.emplace_back();
      for (auto& [name, other] : streams_) {
        if (other.chain == chains_.size() - 1)
          other = {.part = other.part == Part::Frames ? Part::Frames : Part::Nothing, .frames = other.frames};
      }
      stream.chain = chains_.size() - 1;
    }
    if (raised.test.empty()) raised.test = test_;
    raised.caused = stream.link == Link::Cause;
    raised.frames = std::exchange(stream.frames, {});
    chains_[*stream.chain].chain.push_back(std::move(raised));
    chains_[*stream.chain].lines.push_back(number_);
    stream.part = Part::Message;
    stream.link = Link::None;
    stream.message_lines = 0;
    stream.has_header = false;
  }

  /// pytest's `____ test_x ____`, and unittest's `FAIL: test_x (module.Class)`.
  bool take_test_heading(std::string_view line) {
    const bool by_unittest = matches_any({"FAIL: test* (*)*", "ERROR: test* (*)*"}, line);
    const bool by_pytest = matches("*__ * __*", line) && line.ends_with('_') && !contains(line, "(\"");
    if (!by_unittest && !(by_pytest && !contains(before(line, "__ "), "    "))) return false;
    test_ = by_unittest ? after(line, ": ") : trim(after(line, "__ "), "_ ");
    if (test_.starts_with("ERROR ")) test_ = test_.substr(test_.rfind(' ') + 1);
    if (streams_.contains(last_)) streams_[last_] = {};
    return true;
  }

  /// pytest's `FAILED tests/x.py::test_x - assert 1 == 2`, which has the whole name, and may be all there is.
  bool take_test_verdict(std::string_view line) {
    const size_t at = line.find("FAILED ");
    if (at == nowhere || !contains(before(line.substr(at + 7), " "), ".py::")) return false;
    const std::string test = before(line.substr(at + 7), " - ");
    const std::string heading = replace_all(after(test, "::"), "::", ".");
    if (streams_.contains(last_)) streams_[last_] = {};
    const std::string said = after(line.substr(at), " - ");
    const bool has_type = contains(said, ": ") && !contains(before(said, ": "), " ");
    Raised brief{.type = has_type ? before(said, ": ") : "AssertionError",
                 .message = has_type ? after(said, ": ") : said,
                 .test = test};
    bool was_told = false;
    for (PrintedChain& each : chains_) {
      Raised& raised = each.chain.back();
      const bool is_same =
          raised.type == brief.type && raised.message.starts_with(before(brief.message, "..."));
      if (raised.test != heading && !(raised.test.empty() && is_same)) continue;
      raised.test = test;
      was_told = true;
    }
    Stream alone;
    if (!was_told) add(alone, std::move(brief));
    return true;
  }

  /// Of a bare `assert`, and of `pytest.fail`, pytest prints no exception's name.
  bool take_assertion(std::string_view line) {
    const size_t mark = line.find("E   ");
    const size_t at = mark == nowhere ? mark : line.find_first_not_of(' ', mark + 1);
    if (at == nowhere || (mark > 0 && line[mark - 1] != ' ') ||
        !matches_any({"assert *", "Failed: *"}, line.substr(at)))
      return false;
    Stream& stream = stream_at(line.substr(0, at));
    if (stream.part == Part::Message) return false;
    add(stream, {.type = "AssertionError", .message = std::string(line.substr(at))});
    return true;
  }

  bool take_link(std::string_view line) {
    const size_t cause = line.find("The above exception was the direct cause");
    const size_t at = std::min(cause, line.find("During handling of the above exception"));
    if (at == nowhere) return false;
    Stream& stream = stream_at(line.substr(0, at));
    stream.link = cause != nowhere ? Link::Cause : Link::Context;
    stream.part = Part::Nothing;
    return true;
  }

  bool take_header(std::string_view line) {
    const size_t at = line.find("Traceback (most recent call last)");
    if (at == nowhere) return false;
    std::string_view prefix = line.substr(0, at);
    // IPython puts the exception's name in front, and an exception may have a traceback for its message.
    const std::string words = trim(prefix, " :");
    const std::string type = words.substr(words.rfind(' ') + 1);
    if (is_error_name(type) || indent_of(prefix) > 8) {
      if (contains(prefix, type + ":")) take_error(line);
      prefix = prefix.substr(0, prefix.rfind(type));
    }
    Stream& stream = stream_at(prefix);
    stream.part = Part::Frames;
    stream.indent = indent_of(prefix);
    stream.frames.clear();
    stream.has_header = true;
    return true;
  }

  bool take_frame(std::string_view line) {
    const std::optional<FrameLine> found = frame_in(line);
    if (!found) return false;
    Stream& stream = stream_at(found->prefix);
    if (stream.part == Part::CrashFrames) {
      std::vector<Frame>& frames = chains_[stream.chain.value_or(0)].chain.back().frames;
      if (frames.size() < most_printed_frames) frames.insert(frames.begin(), found->frame);
      return true;
    }
    // pytest's long form names the innermost file after the error.
    if (stream.part == Part::Message && stream.chain && found->frame.function == "?" &&
        !line.ends_with(":")) {
      chains_[*stream.chain].chain.back().frames.push_back(found->frame);
      stream.part = Part::Nothing;
      return true;
    }
    if (stream.part != Part::Frames)
      stream.indent = indent_of(found->prefix) - std::min<size_t>(indent_of(found->prefix), 2);
    stream.part = Part::Frames;
    if (stream.frames.size() == most_printed_frames)
      stream.frames.erase(stream.frames.begin() + most_printed_frames / 2);
    stream.frames.push_back(found->frame);
    return true;
  }

  bool take_error(std::string_view line) {
    for (size_t start = 0; start < std::min(line.size(), longest_prefix); ++start) {
      if (!is_of_identifier(line[start]) || is_digit(line[start]) ||
          (start > 0 && line[start - 1] != ' ' && line[start - 1] != '\t'))
        continue;
      const auto end = static_cast<size_t>(
          std::find_if_not(line.begin() + static_cast<std::ptrdiff_t>(start), line.end(), is_of_identifier) -
          line.begin());
      const std::string_view type = line.substr(start, end - start);
      const std::string_view prefix = line.substr(0, start);
      const std::string_view rest = line.substr(end);
      if ((!rest.empty() && rest != ":" && !rest.starts_with(": ")) || !ends_traceback(prefix, type, rest))
        continue;
      add(stream_at(prefix),
          {.type = std::string(type), .message = trim(rest.substr(std::min<size_t>(rest.size(), 1)))});
      if (rest.empty()) streams_[last_].part = Part::Nothing;  // It has no message.
      return true;
    }
    return false;
  }

  /// Whether a word that is followed by a colon, or by nothing, is the name of an exception that was raised.
  bool ends_traceback(std::string_view prefix, std::string_view type, std::string_view rest) const {
    const std::string name = stream_of(prefix);
    const auto known = streams_.find(name);
    const bool by_pytest = prefix.ends_with("E   ") || prefix.ends_with("E       ");
    if (known != streams_.end() && known->second.part == Part::Frames) {
      // Behind Python's own header, the first word at its margin is the exception, whatever it is called.
      const bool is_qualified = contains(trim(type, "."), ".") || is_capital(type[0]);
      const bool is_due =
          known->second.has_header && !known->second.frames.empty() && is_qualified && !type.ends_with('.');
      return (by_pytest || indent_of(prefix) <= known->second.indent) &&
             (is_error_name(type) || (is_due && !by_pytest));
    }
    // With no traceback before it, only a prefix that cannot be code or prose may stand in front.
    const bool plain_prefix =
        name.empty() ? indent_of(prefix) < 4 || by_pytest : contains(":|])", name.substr(name.size() - 1));
    const bool is_metric = rest.size() > 2 && is_digit(rest[2]) && contains(before(rest.substr(2), " "), ".");
    return is_error_name(type) && plain_prefix && !is_metric && !contains(prefix, "Error") &&
           !contains(lower(name), "warn");
  }

  bool take_crash(std::string_view line) {
    const size_t fatal = std::min(line.find("Fatal Python error: "), line.find("Windows fatal exception: "));
    const std::string signal = fatal != nowhere ? after(line.substr(fatal), ": ") : crash_in(line);
    if (signal.empty()) return false;
    if (!chains_.empty() && chains_.back().is_crash) return true;  // The shell tells of it once more.
    Stream& stream = stream_at(line.substr(0, fatal != nowhere ? fatal : 0));
    stream = {};
    add(stream, {.type = signal});
    chains_.back().is_crash = true;
    stream.part = fatal != nowhere ? Part::CrashFrames : Part::Nothing;
    return true;
  }

  /// A line of code below a frame, or a further line of a message.
  void take_text(std::string_view line) {
    if (!streams_.contains(last_)) return;
    Stream& stream = streams_[last_];
    if (stream.part == Part::Frames && !stream.frames.empty()) {
      Frame& frame = stream.frames.back();
      const size_t arrow = line.find("-> ");
      const size_t indent = line.find("    ");
      if (arrow != nowhere && arrow + 3 < line.size() && is_digit(line[arrow + 3])) {
        frame.source = trim(after(line.substr(arrow + 3), " ").substr(0, 200));
      } else if (frame.source.empty() && indent != nowhere) {
        frame.source = trim(line.substr(indent, 200));
      }
    } else if (stream.part == Part::Message && stream.chain && ++stream.message_lines < most_message_lines) {
      const bool is_new_record = last_.empty() && std::ranges::count_if(line.substr(0, 8), is_digit) > 3;
      if (is_new_record) stream.part = Part::Nothing;
      const size_t own = line.find(last_);
      if (!is_new_record && own != nowhere && stream_of(line.substr(0, longest_prefix)) != last_)
        chains_[*stream.chain].chain.back().message.append("\n").append(line.substr(own + last_.size()));
    }
  }

  std::map<std::string, Stream> streams_;
  std::string last_;  ///< The stream of the last line whose prefix could be told.
  std::string test_;  ///< The one whose heading came last.
  std::vector<PrintedChain> chains_;
  size_t number_ = 0;
};

}  // namespace

std::vector<PrintedChain> read_tracebacks(std::string_view text) {
  TracebackReader reader;
  for (size_t start = 0, number = 1; start < text.size(); ++number) {
    const size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, std::min(end - start, longest_line));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (!line.empty()) reader.take(line, number);
    start = end + 1;
  }
  return reader.finish();
}

bool is_about_child(const Raised& raised) {
  return matches_any({"*ChildFailedError", "*CalledProcessError", "*ProcessRaisedException",
                      "*ProcessExitedException", "*BrokenProcessPool", "*RemoteTraceback"},
                     raised.type);
}

}  // namespace gpuvigil
