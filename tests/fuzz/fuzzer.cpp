// libFuzzer's entry. The variable PARSER says which one gets the bytes.
#include "os/process.hpp"
#include "parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const std::string parser = gpuvigil::value_of(gpuvigil::os::own_variables(), "PARSER");
  gpuvigil::fuzz::put_through(parser, {bytes, size});
  return 0;
}
