// The commands that lead back to an earlier state, for an undo and for a rollback.
#include "fix/restore.hpp"

#include "compare/diff.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

Package wheel(const std::string& name, const std::string& version, Origin origin = {}) {
  return {.name = name,
          .version = version,
          .installer = "pip",
          .record = "/env/site/" + name,
          .origin = std::move(origin)};
}

Snapshot conda_with(std::vector<Package> packages, std::vector<Package> records = {}) {
  packages.push_back(wheel("pip", "24"));
  std::ranges::sort(packages, {}, &Package::name);
  return {.environment = {"/env", "/env", "/env/bin/python", EnvironmentKind::Conda, true},
          .tools = {{{"conda", {"mamba"}}}},
          .packages = std::move(packages),
          .conda_packages = std::move(records)};
}

std::string in_short(const Actions& actions, const Snapshot& now) {
  std::string text = text_of(actions, now).posix;
  for (const char* noise : {"/env/bin/python -m ", " --yes", " --prefix /env"})
    text = replace_all(text, noise, "");
  return text;
}

std::string undo(const Snapshot& before, const Snapshot& now) {
  return in_short(restoring_actions(state_before(diff(before, now), now), now, Resolver::On), now);
}

std::string rollback(const Snapshot& before, const Snapshot& now) {
  return in_short(restoring_actions(before, now), now);
}

TEST_CASE("an undo lets the installer resolve, and a rollback touches nothing else") {
  const Snapshot before = conda_with({wheel("base", "1")});
  const Snapshot now = conda_with({wheel("base", "2"), wheel("extra", "1")});
  CHECK(undo(before, now) == "pip uninstall extra && pip install base==1");
  CHECK(rollback(before, now) == "pip uninstall extra && pip install --force-reinstall --no-deps base==1");
  CHECK(rollback(leaving_alone({"base"}, before, now), now) == "pip uninstall extra");
}

TEST_CASE("every package is found in a state that is put together from two") {
  const Snapshot before = conda_with({wheel("a", "1"), wheel("m", "1"), wheel("z", "1")});
  const Snapshot now = conda_with({wheel("a", "2"), wheel("m", "1"), wheel("z", "1")});
  for (const Snapshot& state : {state_before(diff(before, now), now), leaving_alone({"a"}, before, now)}) {
    for (const char* name : {"a", "m", "pip", "z"}) CHECK(state.package(name) != nullptr);
  }
}

TEST_CASE("a package goes back to where it came from") {
  const Snapshot before = conda_with({wheel("base", "1", {OriginKind::Vcs, "git+https://example.org/a@1f"})});
  const Snapshot now = conda_with({wheel("base", "2")});
  CHECK(contains(undo(before, now), "base @ git+https://example.org/a@1f"));
  CHECK(undo(before, now) == rollback(before, now));
}

TEST_CASE("conda's package that pip has overwritten comes back by conda, once pip's files are gone") {
  const Snapshot before = conda_with({{"base", "1", "", "conda"}}, {{"base", "1", "py_0", "conda"}});
  const Snapshot now = conda_with({wheel("base", "2")}, before.conda_packages);
  CHECK(undo(before, now) == "pip uninstall base && mamba install --no-deps --force-reinstall base==1");
  CHECK(rollback(before, now) ==
        "pip uninstall base && mamba install --no-deps --force-reinstall base=1=py_0");
}

TEST_CASE("conda's package goes back by conda's resolver, whatever its records look like") {
  const auto at = [](const std::string& version, const std::string& installer) {
    return conda_with({{"numpy", version, "", installer}},
                      {{"numpy", version, "py_0", "conda"}, {"numpy-base", version, "py_0", "conda"}});
  };
  for (const std::string installer : {"conda", ""}) {
    const Snapshot now = at("2", installer);
    const Change blamed = *change_of(diff(at("1", installer), now), "numpy");
    CHECK(in_short(restoring_actions(state_before({blamed}, now), now, Resolver::On), now) ==
          "mamba install numpy==1");
  }
}

TEST_CASE("pip's package is left alone when conda's library of that name comes or goes") {
  const Snapshot without = conda_with({wheel("graphviz", "0.20")});
  const Snapshot with = conda_with({wheel("graphviz", "0.20")}, {{"graphviz", "12", "h_0", "conda"}});
  CHECK(undo(without, with) == "mamba remove graphviz");
  CHECK(undo(with, without) == "mamba install graphviz==12");
}

TEST_CASE("the owner of files that a newcomer has overwritten is installed again") {
  const Snapshot before = conda_with({wheel("cv", "1")});
  Snapshot now = conda_with({wheel("cv", "1"), wheel("cv-headless", "1")});
  now.integrity.shared_files = {{{"cv-headless", "cv"}, {"cv2/x.so"}}};
  CHECK(undo(before, now) == "pip uninstall cv-headless && pip install --force-reinstall --no-deps cv==1");
  CHECK(undo(before, now) == rollback(before, now));
}

TEST_CASE("there is nothing to take back of a reinstall") {
  const Snapshot before = conda_with({wheel("base", "1")}, {{"zlib", "1", "h_0", "conda"}});
  Snapshot now = before;
  now.packages[0].installed_ms = now.conda_packages[0].installed_ms = 1;
  REQUIRE(diff(before, now).size() == 2);
  CHECK(undo(before, now).empty());
  CHECK(rollback(before, now).empty());
}

}  // namespace
}  // namespace gpuvigil
