#include "os/recording_disk.hpp"
#include "os/user_command.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

os::Exit shell(const std::string& script, Duration patience = 1min) {
  return os::run(
      {.command = {"/bin/sh", "-c", script}, .variables = {{"PATH", "/usr/bin:/bin"}}, .patience = patience});
}

TEST_CASE("every way for a process to end is told apart") {
  CHECK(shell("echo out; echo err >&2; exit 3").output == "out\nerr\n");
  CHECK(shell("exit 3").code == 3);
  CHECK(shell("kill -SEGV $$").kind == os::ExitKind::Crashed);
  CHECK(shell("kill -KILL $$").kind == os::ExitKind::Killed);
  CHECK(shell("sleep 600", 50ms).kind == os::ExitKind::TimedOut);
  CHECK(shell("yes").kind == os::ExitKind::Flooded);
  CHECK(os::run({.command = {"/no/such"}, .patience = 1min}).reason == "No such file or directory");
}

TEST_CASE("a process's children end with it, even one that has left its session") {
  const os::Exit exit = shell("(setsid sh -c 'echo $$; exec sleep 600 >&-' &) | head -n 1");
  CHECK_FALSE(os::process(std::stoi(exit.output)).has_value());
}

TEST_CASE("a user's command that outlasts its time is ended with its children") {
  os::Loop loop;
  os::Exit exit;
  const auto command =
      os::start_user_command(loop, "sleep 600 & echo $! >&2; wait", "", 1s, [&](os::Exit how) {
        exit = std::move(how);
        loop.stop();
      });
  loop.run();
  CHECK(exit.kind == os::ExitKind::TimedOut);
  CHECK(os::process(std::stoi(exit.output)).value_or(os::ProcessInfo{}).command.empty());
}

TEST_CASE_FIXTURE(Workshop, "a recording holds until one of its answers changes") {
  write("site/a.pth", "1");
  os::RecordingDisk disk(os::real_disk());
  disk.stat(path("site/missing"));
  disk.text(path("site/a.pth"));
  disk.glob(path("site"), "*.dist-info");
  write("site/unrelated", "");
  CHECK(os::still_true(os::real_disk(), os::encode(disk.stamps())));

  SUBCASE("a miss") { write("site/missing", ""); }
  SUBCASE("a file") { write("site/a.pth", "2"); }
  SUBCASE("a listing") { write("site/b.dist-info/METADATA", ""); }
  CHECK_FALSE(os::still_true(os::real_disk(), os::encode(disk.stamps())));
}

}  // namespace
}  // namespace gpuvigil
