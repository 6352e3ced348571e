#include <doctest/doctest.h>

#include "service/entry_text.hpp"

namespace gpuvigil {
namespace {

TEST_CASE("the Run key's command is quoted, and limited in characters and not in bytes") {
  const std::string program = R"(C:\Users\张三\gpuvigilw.exe)";
  const auto text = run_key_text({program, "run", "--env", R"(C:\My Envs\tf)"});
  REQUIRE(text);
  CHECK(*text == R"("C:\Users\张三\gpuvigilw.exe" run --env "C:\My Envs\tf")");
  CHECK(program_in(*text) == program);
  CHECK(run_key_text({"张三" + std::string(256, 'a')}));
  CHECK_FALSE(run_key_text({"张三" + std::string(257, 'a')}));
}

}  // namespace
}  // namespace gpuvigil
