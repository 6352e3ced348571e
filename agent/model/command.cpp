#include "model/command.hpp"

#include <cctype>

namespace gpuvigil {

std::string shell_quote(const std::string& word) {
  const auto plain = [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= 0x80 || std::isalnum(byte) != 0 || contains("_-+=.,/:@", {&c, 1});
  };
  if (!word.empty() && word[0] != '=' && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) {
    // Between single quotes fish gives a backslash a meaning, so it goes outside like a quote does.
    if (c == '\'' || c == '\\') {
      quoted.append("'\\").append(1, c).append("'");
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

std::string shell_line(const Command& command) {
  if (command.size() == 3 && command[0] == "sh" && command[1] == "-c") return command[2];
  Strings words;
  for (const std::string& word : command) words.push_back(shell_quote(word));
  return join(words, " ");
}

std::string shell_line(const std::vector<Command>& commands) {
  Strings lines;
  for (const Command& command : commands) lines.push_back(shell_line(command));
  return join(lines, " && ");
}

Command append_line(const std::string& file, const std::string& line) {
  // The first newline ends a last line that was left open.
  return {"sh", "-c", R"(printf "\n%s\n" )" + shell_quote(line) + " >> " + shell_quote(file)};
}

}  // namespace gpuvigil
