#include "os/console.hpp"

#include <iconv.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace gpuvigil::os {

Strings start_process(int count, char** arguments) {
  mallopt(M_ARENA_MAX, 1);  // Each thread would otherwise keep freed memory of its own.
  return {arguments + std::min(count, 1), arguments + count};
}

void write_text(Stream stream, std::string_view text) {
  (stream == Stream::Output ? std::cout : std::cerr) << text << std::flush;
}

bool is_terminal(Stream stream) {
  return isatty(stream == Stream::Output ? STDOUT_FILENO : STDERR_FILENO) != 0;
}

bool input_is_terminal() { return isatty(STDIN_FILENO) != 0; }

std::string read_input(size_t limit) {
  std::string bytes(limit, '\0');
  bytes.resize(std::fread(bytes.data(), 1, limit, stdin));
  return bytes;
}

std::string from_utf16(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return text.substr(0, text.size() - room);
}

void alert(const std::string& text) { write_text(Stream::Error, text + "\n"); }

Shell calling_shell() { return Shell::Posix; }

}  // namespace gpuvigil::os
