#include <doctest/doctest.h>

#include "base/paths.hpp"
#include "fix/candidates.hpp"
#include "fix/proposal.hpp"
#include "fix/text_diff.hpp"
#include "installers/origin.hpp"
#include "installers/user_command.hpp"
#include "stage/relocation.hpp"

namespace gpuvigil {
namespace {

Snapshot small_venv() {
  Snapshot snapshot{
      .environment = {"/envs/work", "/envs/work", "/envs/work/bin/python", EnvironmentKind::Venv, true}};
  for (const auto& [name, version] : StringMap{{"app", "1.0"}, {"base", "2.1.3"}, {"pip", "24"}})
    snapshot.add({name, version, "", "pip", "/envs/work/site/" + name + ".dist-info"});
  snapshot.requirements.bounds = {{"app", "base", ">=1"}};
  return snapshot;
}

TEST_CASE("a stand-in is as long as its original, and is quoted where that is") {
  for (const std::string real : {"/e/v", "/envs/vision", "/envs/我的 env", R"(C:\My Envs\tf (old))"}) {
    const std::string beside = stand_in_path(real, paths::parent(real), "1");
    CHECK(beside.size() == real.size());
    CHECK(contains(beside, " ") == contains(real, " "));
  }
  CHECK(stand_in_path("/envs/vision", "/envs", "1") != stand_in_path("/envs/vision", "/envs", "2"));
  CHECK(stand_in_path("/v", "/tmp", "1").empty());
}

TEST_CASE("only true mentions of a folder are relocated") {
  CHECK(Relocation{"/envs/work", "/envs/.abc"}.apply("/envs/work/bin:/envs/work2:/envs/work") ==
        "/envs/.abc/bin:/envs/work2:/envs/.abc");
  CHECK(Relocation{"/env", "/.00"}.apply("#!/usr/bin/env sh\n/env/bin") == "#!/usr/bin/env sh\n/.00/bin");
  const std::string nul(1, '\0');
  CHECK(Relocation{"/.00", "/env"}.apply(nul + "/.00\x01 /.00/lib") == nul + "/.00\x01 /env/lib");
  const Relocation windows{R"(C:\张\.gv ab)", R"(C:\张\my env)"};
  CHECK(windows.apply(R"("C:\\\u5f20\\.gv ab" C:/张/.gv ab file:///C:/%E5%BC%A0/.gv%20ab)") ==
        R"("C:\\\u5f20\\my env" C:/张/my env file:///C:/%E5%BC%A0/my%20env)");
}

TEST_CASE("the user's words find their installer, and a verb is never taken for a package") {
  Snapshot snapshot = small_venv();
  const auto read = [&](const std::string& line) {
    const auto command = user_command_for(snapshot, split(line, ' '));
    return command ? join(command->words, " ") : command.error().message.id();
  };
  for (const char* line :
       {"-U base", "install -U base", "py -m pip install -U base", ".venv/bin/pip3.11 install -U base"})
    CHECK(read(line) == "pip install -U base");
  CHECK(read("-U pip") == "pip install -U pip");
  CHECK(read("--pre base") == "pip install --pre base");
  for (const char* line : {"uninstall app", "pdm add base", "pip -q install base"})
    CHECK(read(line) == "try.verb");
  for (const char* line : {"-Ut x base", "--prefi=x base", "conda install -n other base"})
    CHECK(read(line) == "try.option");
  CHECK(read("conda env update") == "try.command");
  snapshot.environment.kind = EnvironmentKind::Conda;
  CHECK(read("base=2") == "conda install base=2");
  CHECK(read("-c constraints.txt base") == "pip install -c constraints.txt base");
}

TEST_CASE("other releases are searched for with the neighbours held still") {
  const Snapshot snapshot = small_venv();
  const Finding fault{.code = Code::ImportBroken,
                      .subject = "base",
                      .trial = {.targets = {"import app"}, .inputs = {{ChangeKind::Package, "app"}}}};
  const Goal goal = mending(fault, snapshot);
  Strings lines;
  for (const Candidate& each : goal.candidates) lines.push_back(after(each.fix.text.posix, "install "));
  CHECK(lines ==
        Strings{"'base<2.1.3,>=1'", "'app>1.0' base==2.1.3", "'base>2.1.3,>=1'", "'app<1.0' base==2.1.3"});
  const auto after_failure = [&](const Candidate& failed, const std::string& version) {
    Rehearsal rehearsal{.after = snapshot};
    rehearsal.after.packages[0].version = version;
    return goal.follow_up(failed, rehearsal);
  };
  Candidate walk = goal.candidates[1];
  for (const auto& [version, range] : std::vector<std::pair<std::string, std::string>>{
           {"3.4.1", ">1.0,<3.4"}, {"1.9.2", ">1.0,<1.9"}, {"1.8", ">1.0,<1.8"}}) {
    walk = after_failure(walk, version).at(0);
    CHECK(walk.walk.value().range == range);
  }
  CHECK(after_failure(walk, "1.7").empty());
  CHECK(after_failure(goal.candidates[3], "0.5.2").at(0).walk.value().range == "<0.5");
}

TEST_CASE("a proposal holds the culprit back by as little as is likely to help") {
  const auto nearest = [](const std::string& from, const std::string& to, const Strings& arguments) {
    const Assessment assessment{
        .findings = {{.cause = Cause{.changes = {{ChangeKind::Package, "base", from, to}}}}},
        .effects = {{Check(), Effect::Broke}}};
    return join(harmless_install(arguments, small_venv(), assessment).candidates.at(0).arguments, " ");
  };
  CHECK(nearest("1.26", "2.3", {"-U", "Base[fast]>=2"}) == "-U Base[fast]<2");
  CHECK(nearest("0.25.2", "0.28.1", {"other"}) == "other base<0.28");
  CHECK(nearest("2.6.0", "2.5.1", {"other"}) == "other base==2.6.0");
}

TEST_CASE("a fix must mend what had worked, and need not mend what the fault only hid") {
  Snapshot before = small_venv();
  const Failure shared{.message = "the fault"};
  before.sweep.targets = {{.statement = "import app", .attempt = shared, .worked_at = Time()},
                          {.statement = "import odd", .attempt = shared}};
  Snapshot now = before;
  now.sweep.targets[0].attempt = Worked();
  const Finding fault{
      .code = Code::ImportBroken, .subject = "base", .trial = {.targets = {"import app", "import odd"}}};
  CHECK(why_not_mended(fault, before, now, {}).id() == "rehearsal.still-fails");
  now.sweep.targets[1].attempt = Failure{.message = "its own"};
  CHECK(why_not_mended(fault, before, now, {}).empty());
  Finding by_rule = fault;
  by_rule.code = Code::CudaLibraryMissing;
  now.sweep.targets[1].attempt = shared;
  CHECK(why_not_mended(by_rule, before, now, {}).empty());
  before.sweep.targets[1].worked_at = Time();
  CHECK(why_not_mended(fault, before, now, {}).id() == "rehearsal.still-fails");
}

TEST_CASE("a diff shows what changed under its heading, and counts digests") {
  CHECK(diff_lines("a\r\nname = x\r\nv = 1\r\nsha256:1\r\nz\r\n", "a\nname = x\nv = 2\nsha256:2\nz\n") ==
        Strings{" name = x", "-v = 1", "+v = 2", " (2 lines with digests of files are not shown)"});
  CHECK(diff_lines("a\nb\n", "a\nb\n").empty());
}

TEST_CASE("a manifest says where each package is declared") {
  const ProjectState state = ProjectState::parse(
      "[project]\ndependencies = ['NumPy >=1']\n[project.optional-dependencies]\ngpu = "
      "['cupy']\n[dependency-groups]\ntest = ['pytest', {include-group = 'x'}]\n"
      "[tool.poetry.dependencies]\njax = {version = '*', extras = ['cuda12']}\n",
      "");
  CHECK(state.declared.at("numpy").dependency.range == ">=1");
  CHECK(state.declared.at("cupy").extra == "gpu");
  CHECK(state.declared.at("pytest").group == "test");
  CHECK(state.declared.at("jax").dependency.extras == Strings{"cuda12"});
}

TEST_CASE("the name in an ssh address is kept, since it is no secret") {
  CHECK(without_secrets({OriginKind::Vcs, "git+ssh://git@example.org/a.git@1f"}).location ==
        "git+ssh://git@example.org/a.git@1f");
  CHECK(without_secrets({OriginKind::Vcs, "git+ssh://me:pw@example.org/a.git"}).location ==
        "git+ssh://example.org/a.git");
}

}  // namespace

}  // namespace gpuvigil
