#include "cli/cli.hpp"

int main(int count, char** arguments) {
  return gpuvigil::run_command_line(count, arguments, gpuvigil::Face::Console);
}
