#include "os/system.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

os::Exit cmd(const std::string& line, Duration patience = 1min) {
  StringMap variables = os::own_variables();
  return os::run(
      {.command = {variables["COMSPEC"], "/d", "/c", line}, .variables = variables, .patience = patience});
}

TEST_CASE("every way for a process to end is told apart") {
  CHECK(lines_of(cmd("echo out& echo err>&2").output) == Strings{"out", "err"});
  CHECK(cmd("exit 3").code == 3);
  CHECK(cmd("exit -1").kind == os::ExitKind::Exited);
  CHECK(cmd("exit -1073741819").reason == "exception 0xC0000005");
  CHECK(os::run({.command = {R"(C:\no\such.exe)"}, .patience = 1min}).kind == os::ExitKind::NotStarted);
}

TEST_CASE_FIXTURE(Workshop, "a path may be long, in Chinese and in another case") {
  const std::string deep = "张三 (old)/" + std::string(200, 'a') + "/" + std::string(200, 'b');
  const std::string file = write(deep + "/Cudnn64_8.DLL", "text");
  CHECK(os::real_disk().text(upper(file)) == "text");
  CHECK(os::real_disk().glob(path(deep), "cudnn*.dll") == Strings{file});
  CHECK(os::real_disk().real_path(upper(file)) == file);
}

TEST_CASE_FIXTURE(Workshop, "a lock is seen by others, and ends with its holder") {
  {
    const auto lock = os::try_lock(path("lock"));
    CHECK(os::is_locked(path("lock")));
    CHECK(*os::try_lock(path("lock")) == nullptr);
  }
  CHECK_FALSE(os::is_locked(path("lock")));
}

TEST_CASE("a process's command, folder and variables can be read") {
  const std::vector<os::ProcessInfo> all = os::processes();
  const auto* self =
      first_where(all, [](const os::ProcessInfo& each) { return each.command == Command{"unit_tests.exe"}; });
  REQUIRE(self != nullptr);
  CHECK(os::process(self->id)->command.at(0).ends_with("unit_tests.exe"));
  CHECK(paths::same(os::folder_of(self->id), os::current_folder()));
  CHECK(os::variables_of(self->id) == os::own_variables());
}

}  // namespace
}  // namespace gpuvigil
