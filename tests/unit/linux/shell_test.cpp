#include <random>

#include "settings/settings.hpp"
#include "watch/watch_plan.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

TEST_CASE_FIXTURE(Workshop, "any word survives quoting in a real shell") {
  std::mt19937 random(3);
  const Strings pieces = {"'", "\"", "\\", "$(id)", "`id`", " ", "*",     ";",
                          "~", "#",  "张", "a",     "=",    "!", "{a,b}", "\n"};
  Command command = {"printf", "%s|"};
  std::string expected;
  for (int i = 0; i < 200; ++i) {
    std::string word;
    for (auto count = random() % 5; count > 0; --count) word += pieces[random() % pieces.size()];
    command.push_back(word);
    expected += word + "|";
  }
  CHECK(sh(shell_line(command)) == expected);
  CHECK(sh(shell_line(Command{"bash", "-c", shell_line(command)})) == expected);
}

TEST_CASE_FIXTURE(Workshop, "an installer holds up only the folders that it can change") {
  write("a/pyvenv.cfg", "");
  sh("mkdir a/bin && ln -s /bin/sh a/bin/python");
  const std::string own = path("a/lib/site-packages");
  const std::string other = path("ab/lib/site-packages");
  const ProcessContext activated{
      os::real_disk(), {{"PATH", path("a/bin")}, {"VIRTUAL_ENV", path("a")}}, path(".")};
  for (const char* line :
       {"a/bin/python -m pip install x", "python -m pip install x", "uv pip install x",
        "uv pip install --python=a/bin/python x", "mamba install -p ./a x", "conda install -n a x"}) {
    INFO(line);
    CHECK(installer(line, activated)->may_change(own));
    CHECK_FALSE(installer(line, activated)->may_change(other));
  }
  write("system/bin/python3.11", "");
  sh("mkdir bin && ln -s ../system/bin/python3.11 bin/python3");
  const auto outside = installer("bin/python3 -m pip install x", activated);
  CHECK(outside->may_change(path("system/local/lib/dist-packages")));
  CHECK(outside->may_change("/home/u/.local/lib"));
  CHECK_FALSE(outside->may_change(other));
  CHECK(installer("gone/python3 -m pip install x", activated)->may_change(other));
  CHECK_FALSE(installer("apt-get upgrade")->may_change("/home/u/env"));
}

TEST_CASE_FIXTURE(Workshop, "the way to a path is watched through links, as far as it exists") {
  write("real/lib/x", "");
  sh("mkdir links && ln -s ../real links/cuda && ln -s loop loop");
  const WatchPlan plan =
      plan_watches({{{path("links/cuda/lib/gone/libx.so")}, ""}, {{path("loop/x")}, ""}}, {});
  CHECK(plan.at(path("links")).wants({"", "cuda"}));
  CHECK(plan.at(path("real/lib")).wants({"", "gone"}));
  CHECK_FALSE(plan.at(path("real/lib")).wants({"", "x"}));
  CHECK_FALSE(plan.contains(path("real/lib/gone")));
}

TEST_CASE_FIXTURE(Workshop, "a pipe in place of the settings file is refused, not waited on") {
  sh("mkfifo pipe");
  CHECK(contains(load_settings(path("pipe")).error().message.str(), "not a file"));
}

}  // namespace
}  // namespace gpuvigil
