#include "os/console.hpp"

#include <unistd.h>

#include <iostream>

namespace gpuvigil::os {

Strings start_process(int count, char** arguments) {
  return {arguments + std::min(count, 1), arguments + count};
}

void write_text(Stream stream, std::string_view text) {
  (stream == Stream::Output ? std::cout : std::cerr) << text << std::flush;
}

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

void alert(const std::string& text) { write_text(Stream::Error, text + "\n"); }

Shell calling_shell() { return Shell::Posix; }

}  // namespace gpuvigil::os
