#include "model/traceback.hpp"

#include "base/paths.hpp"
#include "base/version.hpp"

namespace gpuvigil {

namespace {

constexpr size_t longest_message = 400;
constexpr size_t most_frames = 40;

std::string short_type(const std::string& type) { return type.substr(type.rfind('.') + 1); }

/// The dotted name at the start of the text, with or without quotes.
std::string name_at(const std::string& text) {
  const std::string rest = trim(text, " '\"`");
  return trim(rest.substr(0, rest.find_first_of(" '\"`;,(\n")), ".");
}

Strings missing_libraries(const std::string& message) {
  constexpr std::string_view mark = ": cannot open shared object";
  Strings libraries;
  for (size_t at = message.find(mark); at != std::string::npos && libraries.size() < 12;
       at = message.find(mark, at + 1)) {
    const size_t start = message.find_last_of(" /'\"\n", at) + 1;
    if (start < at) add_once(libraries, message.substr(start, at - start));
  }
  return libraries;
}

void find_lack(const std::string& message, Failure& failure) {
  const std::string line = before(message, "\n");
  const std::string type = short_type(failure.type);
  const bool on_import = type == "ImportError" || type == "ModuleNotFoundError";
  if (on_import && line.starts_with("No module named ")) {
    failure.lack = Lack::Module;
    failure.module = name_at(after(line, "named "));
  } else if (on_import && line.starts_with("cannot import name ")) {
    failure.lack = Lack::Name;
    failure.name = name_at(after(line, "name "));
    failure.module =
        name_at(after(contains(line, " module '") ? after(line, " module") : after(line, " from"), " "));
    // Before 3.7 Python leaves the module out.
    if (failure.module.empty() && !failure.frames.empty())
      failure.module = name_at(after(failure.frames.back().source, "from "));
  } else if (type == "AttributeError" && matches("*module * has no attribute *", line)) {
    failure.lack = Lack::Name;
    failure.module = name_at(after(line, "module "));
    failure.name = name_at(after(line, "has no attribute "));
  } else if (contains(line, ": undefined symbol") || matches("*: version `*' not found*", line)) {
    failure.lack = Lack::Symbol;
    failure.name = contains(line, "(required by ") ? before(after(line, "(required by "), ")")
                                                   : before(line, ": undefined");
  } else if (contains(line, "DLL load failed") || contains(line, "[WinError 126]")) {
    failure.lack = Lack::Library;
  } else if (contains(lower(line), "load") || contains(line, "shared object")) {
    failure.libraries = missing_libraries(message);
    if (!failure.libraries.empty()) failure.lack = Lack::Library;
  }
}

/// Whether `outer` only retells `inner`: it quotes it, or was raised where that one was caught.
bool wraps(const Raised& outer, const Raised& inner) {
  const std::string told = before(inner.message, "\n");
  if (told.size() > 8 && contains(outer.message, told)) return true;
  // A failed lookup is how code finds out that it has to complain, and the complaint says more.
  if (has(Strings{"KeyError", "IndexError", "StopIteration"}, inner.type) && !contains(outer.type, "Import"))
    return false;
  if (outer.caused) return true;
  if (outer.frames.empty() || inner.frames.empty()) return false;
  const Frame& raising = outer.frames.back();
  return raising.file == inner.frames.front().file && raising.function == inner.frames.front().function &&
         raising.source.starts_with("raise");
}

/// A log does not show where a message ends, so this goes no further than the first line that is a whole one.
std::string on_one_line(const std::string& message) {
  std::string start;
  for (const std::string& line : lines_of(message.substr(0, 2 * longest_message))) {
    if (start.empty() || start.ends_with(':') || start.ends_with(','))
      start += (start.empty() ? "" : " ") + line;
  }
  return valid_utf8(start.substr(0, longest_message));
}

}  // namespace

size_t real_error_of(const Chain& chain) {
  size_t real = chain.size() - 1;
  while (real > 0 && wraps(chain[real], chain[real - 1])) --real;
  return real;
}

Failure failure_of(const Chain& chain) {
  const size_t real = real_error_of(chain);
  Failure failure{
      .type = chain[real].type, .message = on_one_line(chain[real].message), .test = chain.back().test};
  if (real + 1 < chain.size() && !contains(chain.back().message, "Traceback ("))
    failure.wrapper = chain.back().type + ": " + on_one_line(chain.back().message);
  for (size_t i = chain.size(); i-- > real;) {
    for (const Frame& frame : chain[i].frames) {
      if (frame.file.starts_with("<frozen")) continue;
      const bool same_place = !failure.frames.empty() && failure.frames.back().file == frame.file &&
                              failure.frames.back().function == frame.function;
      (same_place ? failure.frames.back() : failure.frames.emplace_back()) = frame;
    }
  }
  if (failure.frames.size() > most_frames)
    failure.frames.erase(failure.frames.begin() + most_frames / 4,
                         failure.frames.end() - 3 * most_frames / 4);
  find_lack(chain[real].message, failure);
  // A failure is stored, and the user's code should not be.
  for (Frame& frame : failure.frames) {
    if (&frame != &failure.frames.back() || installed_part(frame.file).empty()) frame.source.clear();
  }
  return failure;
}

std::string Failure::signature() const {
  if (!module.empty()) return digest(module + " " + name);
  if (!libraries.empty()) return digest(library_stem(libraries.front()));
  // The rest of a message may name versions and paths in any form.
  Strings words = split(stable_words(message), ' ');
  words.resize(std::min<size_t>(words.size(), 5));
  return digest(join(
      {short_type(type), join(words, " "), frames.empty() ? "" : installed_part(frames.back().file)}, "\n"));
}

std::string stable_words(const std::string& message) {
  Strings words = split(message, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.find_first_of("/\\") != std::string::npos || contains(word, "0x") || !Version(word).empty();
  });
  return join(words, " ");
}

std::string installed_part(const std::string& file) {
  const std::string path = replace_all(replace_all(file, "\\\\", "/"), "\\", "/");
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const size_t at = lower(path).rfind(folder); at != std::string::npos)
      return path.substr(at + folder.size());
  }
  return {};
}

std::string library_stem(const std::string& path) { return before(before(paths::name(path), ".so"), ".dll"); }

}  // namespace gpuvigil
