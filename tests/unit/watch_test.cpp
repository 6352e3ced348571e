#include "watch/settling.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

TEST_CASE("installers are told from other processes") {
  for (const char* line :
       {"/e/bin/python /e/bin/pip3.10 install x", "python3 -u -m pip uninstall x", "python -mpip install x",
        "uv sync", "uv pip install x", "/c/bin/python /c/bin/conda env update", "micromamba remove x",
        "python -m venv e", "python /x/pip/__main__.py install x", "python setup.py develop",
        "dpkg -i x.deb"}) {
    INFO(line);
    CHECK(installer(line).has_value());
  }
  for (const char* line :
       {"python train.py install", "pip list", "python -m pip download x", "vim pip install",
        "conda run python x.py install", "python", "python -c pip install", "poetry run pip install"}) {
    INFO(line);
    CHECK_FALSE(installer(line).has_value());
  }
  CHECK(installer("uv run train.py")->until_child);
}

TEST_CASE("a change settles when its installer has exited, however long that is silent") {
  const std::vector<RunningInstaller> pip = {{.id = 1}};
  Settling settling("/env", 0s);
  settling.note({"/env/site", "numpy"}, Area::Packages, 0s);
  CHECK(settling.remaining(os::real_disk(), pip, 0s) > 0s);
  CHECK(settling.remaining(os::real_disk(), pip, 30s) > 0s);
  SUBCASE("exited") {
    CHECK(settling.remaining(os::real_disk(), {}, 30100ms) == 200ms);
    CHECK(settling.remaining(os::real_disk(), {}, 30300ms) == 0s);
  }
  SUBCASE("stopped for good") { CHECK(settling.remaining(os::real_disk(), pip, 61s) == 0s); }
}

TEST_CASE_FIXTURE(Workshop, "with no installer in sight, the quiet that is needed depends on the change") {
  Settling settling(path("env"), 0s);
  CHECK(settling.remaining(os::real_disk(), {}, 0s) == 0s);
  settling.note({path("cuda"), "libcudnn.so.8"}, Area::Other, 1s);
  CHECK(settling.remaining(os::real_disk(), {{.id = 1, .targets = {"/elsewhere/*"}}}, 1s) == 1s);
  write("env/site/x-1.dist-info/INSTALLER", "pip\n");
  settling.note({path("env/site"), "x-1.dist-info", true}, Area::Packages, 2s);
  CHECK(settling.remaining(os::real_disk(), {}, 3s) == 9s);
  write("env/site/x-1.dist-info/INSTALLER", "uv");
  CHECK(settling.remaining(os::real_disk(), {}, 3s) == 0s);
}

}  // namespace
}  // namespace gpuvigil
