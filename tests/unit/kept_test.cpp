// States are kept, thinned and put back, on files in memory.
#include <random>

#include "change/commit.hpp"
#include "installers/project_state.hpp"
#include "kept/keeping.hpp"
#include "kept/laying_out.hpp"
#include "kept/thinning.hpp"
#include "memory_files.hpp"

namespace gpuvigil {
namespace {

/// A venv, with an installer that works as pip does.
struct KeptVenv {
  KeptVenv() {
    files.put("/envs/work/pyvenv.cfg", "home = /usr/bin");
    REQUIRE(files.make_private_folder("/envs/work/bin"));
    REQUIRE(files.make_link("/usr/bin/python3", "/envs/work/bin/python"));
    REQUIRE(files.make_private_folder(store.folder()));
    install("app", "1", {{"app/__init__.py", "app"}}, "Requires-Dist: base\n");
    install_base("1");
  }

  void install(const std::string& name, const std::string& version, StringMap texts,
               const std::string& needs = "") {
    uninstall(name);
    const std::string record = name + "-" + version + ".dist-info";
    texts[record + "/METADATA"] = needs;
    std::string lines = record + "/RECORD,,\n";
    for (const auto& [path, text] : texts) {
      files.put(paths::tidy(paths::join(site, path)), text);
      lines +=
          path + (text == "abc" ? ",sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3\r\n" : ",,\r\n");
    }
    files.put(join({site, record, "RECORD"}, "/"), lines);
    files.set_modified(paths::join(site, record), ++clock * 1'000'000);
  }

  void install_base(const std::string& version) {
    install("base", version,
            {{"base/__init__.py", "base " + version},
             {"base/v" + version + "/hashed.py", "abc"},
             {"../../bin/base", "#!/envs/work/bin/python " + version}});
  }

  void uninstall(const std::string& name) {
    const Snapshot seen = scan();
    if (seen.package(name) == nullptr) return;
    const FileList claims = claims_of(files.disk(), *seen.package(name), root).value_or(FileList());
    for (const KeptFile& each : claims) files.remove_tree(each.path);
    files.remove_tree(seen.package(name)->record);
  }

  Snapshot scan() {
    Snapshot seen{.environment = {root, root, "", EnvironmentKind::Venv},
                  .presence = files.exists(root) ? Presence::Whole : Presence::Gone};
    for (const std::string& record : files.disk().glob(site, "*.dist-info")) {
      const Strings words = split(before(paths::name(record), ".dist-info"), '-');
      seen.packages.push_back(
          {words[0], words[1], "", "pip", record, files.entry_info(record).modified_ns / 1'000'000});
    }
    return seen;
  }

  Result<Done> keep(Soundness soundness = Soundness::Sound, Revisit revisit = Revisit::Records) {
    ++clock;
    return keep_state(store,
                      {scan().packages, extent, project, clock, Time(Duration(1000 * clock)), soundness,
                       Time(Duration(clock))},
                      revisit, options);
  }

  /// Keeps the state, and gives what a scan sees of it.
  Snapshot kept_scan() {
    REQUIRE(keep());
    good = now();
    return scan();
  }

  Kept kept() const { return {store, store.states()}; }
  StringMap now() const { return files.contents(root); }
  Gathered gathered(const Snapshot& wanted) {
    return gather(kept(), way_back_to(kept(), wanted, scan()), scan(), root, {});
  }

  Result<Done> commit(const Gathered& way) {
    const std::string scratch = "/envs/.scratch" + std::to_string(++clock);
    if (auto made = files.make_private_folder(scratch); !made) return made;
    const auto swaps = lay_out(files, way, extent, root, scratch);
    auto receipt = swaps ? Receipt::start(files, {.state = "/state"}, scan(), "") : swaps.error();
    return receipt ? commit_files(files, *swaps, *receipt) : receipt.error();
  }

  void go_back(const Snapshot& wanted) {
    const Gathered way = gathered(wanted);
    CHECK(way.way.missing == Strings());
    REQUIRE(commit(way));
  }

  std::vector<Holding> weighed(const Kept& all, Tenancy tenancy = Tenancy::Alive) const {
    std::vector<Holding> holdings = holdings_of(all, 0, tenancy);
    weigh(holdings);
    return holdings;
  }

  /// Gives the numbers of the states that are left, the newest first.
  std::vector<std::int64_t> thin(std::uint64_t budget, Tenancy tenancy = Tenancy::Alive) const {
    const Kept all = kept();
    for (const Holding& each : excess_in(weighed(all, tenancy), budget, {files.room}))
      store.drop(*each.state);
    store.sweep(store.states());
    std::vector<std::int64_t> numbers;
    for (const KeptState& each : store.states()) numbers.push_back(each.number);
    return numbers;
  }

  MemoryFiles files;
  const std::string root = "/envs/work";
  const std::string site = root + "/lib/site";
  const CloneSource extent{
      .root = root, .sites = {site}, .written = {root + "/bin", site}, .scripts = {root + "/bin"}};
  Store store{files, "/state/kept"};
  KeepOptions options;
  Strings project;
  StringMap good;
  std::int64_t clock = 0;
};

using Numbers = std::vector<std::int64_t>;
const std::string large(100'000, 'x');

TEST_CASE("kept: an upgrade, an install and a removal go back byte for byte") {
  for (const bool has_reflinks : {false, true}) {
    KeptVenv venv;
    venv.files.has_reflinks = has_reflinks;
    venv.files.put(venv.site + "/base/__pycache__/__init__.cpython-311.pyc", "compiled");
    const Snapshot good = venv.kept_scan();
    CHECK(venv.files.entry_info(venv.site + "/app/__init__.py").names == (has_reflinks ? 1 : 2));
    venv.install_base("2");
    venv.install("extra", "1", {{"extra.py", ""}, {"../../share/extra/data", "data"}});
    venv.uninstall("app");
    venv.go_back(good);
    CHECK(venv.now() == venv.good);
    CHECK(way_back_to(venv.kept(), good, venv.scan()).moves.empty());
  }
}

TEST_CASE("kept: the user's own files in a package's folder stay, and so do edits of other packages") {
  KeptVenv venv;
  const Snapshot good = venv.kept_scan();
  venv.install_base("2");
  for (const char* path : {"lib/site/base/weights.bin", "lib/site/app/__init__.py"}) {
    venv.files.put(paths::join(venv.root, path), "mine");
    venv.good[path] = "mine";
  }
  venv.go_back(good);
  CHECK(venv.now() == venv.good);
}

TEST_CASE("kept: a package gets back the files that another has overwritten") {
  KeptVenv venv;
  const Snapshot good = venv.kept_scan();
  venv.install("squatter", "1", {{"app/__init__.py", "squatter"}, {"app/more.py", ""}});
  venv.go_back(good);
  CHECK(venv.now() == venv.good);
}

TEST_CASE("kept: a file that was written in place is not restored") {
  KeptVenv venv;
  const Snapshot good = venv.kept_scan();
  std::string file = venv.site + "/base/__init__.py";
  bool forges_time = false;
  SUBCASE("its time shows it") {}
  SUBCASE("its hash shows it") {
    file = venv.site + "/base/v1/hashed.py";
    forges_time = true;
  }
  const os::EntryInfo old = venv.files.entry_info(file);
  REQUIRE(venv.files.overwrite_file(file, std::string(old.size, '!')));
  if (forges_time) venv.files.set_modified(file, old.modified_ns);
  venv.install_base("2");
  const Gathered way = venv.gathered(good);
  CHECK(way.way.missing == Strings{"base"});
  CHECK(way.coming.empty());
  CHECK(way.going.empty());
  CHECK(contains(way.damage.at(0).str(), file + " has been written to"));
}

TEST_CASE("kept: a patch that a state worked with is part of it, and damage is not") {
  KeptVenv venv;
  const Snapshot good = venv.kept_scan();
  REQUIRE(venv.files.overwrite_file(venv.site + "/base/v1/hashed.py", "fix"));
  REQUIRE(venv.keep(Soundness::Sound, Revisit::Files));
  const StringMap patched = venv.now();
  venv.files.put(venv.site + "/base/__init__.py", "cut off");
  REQUIRE(venv.keep(Soundness::Broken, Revisit::Files));
  venv.files.remove_tree(venv.site + "/base/__init__.py");
  REQUIRE(venv.keep(Soundness::Sound, Revisit::Files));
  venv.install_base("2");
  venv.go_back(good);
  CHECK(venv.now() == patched);
}

TEST_CASE("kept: a deleted environment comes back") {
  KeptVenv venv;
  venv.files.put(venv.site + "/app/weights.bin", "no package's");
  venv.files.put(venv.root + "/run.log", "");
  venv.files.put(venv.site + "/legacy-1.dist-info/METADATA", "");
  REQUIRE(venv.keep());
  venv.install_base("2");
  const Snapshot good = venv.kept_scan();
  REQUIRE(venv.files.overwrite_file(venv.root + "/run.log", "more"));
  venv.good.erase("run.log");
  venv.files.remove_tree(venv.root);
  venv.go_back(good);
  CHECK(venv.now() == venv.good);
}

TEST_CASE("kept: an undo brings along what the old release needs, and leaves the rest to the installer") {
  KeptVenv venv;
  venv.install("app", "1", {{"app/__init__.py", "app"}}, "Requires-Dist: base<2\nRequires-Dist: extra\n");
  venv.install("extra", "1", {{"extra.py", "1"}});
  REQUIRE(venv.keep());
  venv.install("app", "2", {{"app/__init__.py", "new"}});
  venv.install("extra", "2", {{"extra.py", "2"}});
  venv.install_base("2");
  Actions actions = {InstallPackages{.wanted = {{"app", "==1"}, {"other", "==1"}}}};
  const WayBack way = take_from_actions(venv.kept(), actions, venv.scan(), venv.root);
  CHECK(way.names({}, {}) == Strings{"app", "base"});
  REQUIRE(std::get<InstallPackages>(actions.at(0)).wanted.size() == 1);
  CHECK(std::get<InstallPackages>(actions.at(0)).wanted[0].name == "other");
}

std::string lock_with(const std::string& app, const std::string& base) {
  return "[[package]]\nname = 'app'\nversion = '" + app + "'\n[[package]]\nname = 'base'\nversion = '" +
         base + "'\n";
}

TEST_CASE("kept: a project's files go back, but no other edit of the user's is lost") {
  const std::string old = "[project]\nname = 'x'\ndependencies = ['app', 'base==1']\n";
  const std::string upgraded = replace_all(old, "==1", "==2");
  const std::string locked = lock_with("1", "1");
  const auto texts_with = [&](const std::string& manifest, const std::string& lock = lock_with("1", "2")) {
    KeptVenv venv;
    venv.project = {"/envs/pyproject.toml", "/envs/uv.lock"};
    venv.files.put(venv.project[0], old);
    venv.files.put(venv.project[1], locked);
    const Snapshot good = venv.kept_scan();
    REQUIRE(venv.files.overwrite_file(venv.project[0], manifest));
    REQUIRE(venv.files.overwrite_file(venv.project[1], lock));
    REQUIRE(venv.keep(Soundness::Sound, Revisit::Files));
    venv.install_base("2");
    return project_texts(venv.kept(), way_back_to(venv.kept(), good, venv.scan()), venv.scan());
  };
  CHECK(*texts_with(upgraded) == StringMap{{"/envs/pyproject.toml", old}, {"/envs/uv.lock", locked}});
  CHECK(*texts_with(old + "[tool.ruff]\nfix = true\n") == StringMap{{"/envs/uv.lock", locked}});
  CHECK(texts_with(old, lock_with("2", "1"))->empty());
  CHECK(!texts_with(upgraded, lock_with("2", "2")));
  for (const char* more :
       {"[tool.ruff]\nfix = true\n", "# Why.\n", "[tool.pixi.dependencies]\nscipy = '1'\n"})
    CHECK(!texts_with(upgraded + more));
  for (const char* other : {"'app', 'later'", "'app[gpu]'"})
    CHECK(!texts_with(replace_all(upgraded, "'app'", other)));
  CHECK(differ_only_about(
      {"a", "c"}, old,
      old + "[dependency-groups]\ndev = ['A']\n[tool.poetry.group.b.dependencies]\nc = '1'\n"));
}

TEST_CASE("kept: a venv with another Python gets the old one back, and keeps the user's files") {
  KeptVenv venv;
  venv.files.put(venv.root + "/notes.txt", "old");
  Snapshot good = venv.kept_scan();
  good.python.version = "3.11";
  venv.files.put(venv.root + "/pyvenv.cfg", "another");
  REQUIRE(venv.files.make_link("python", venv.root + "/bin/python3.12"));
  venv.uninstall("app");
  for (const char* name : {"notes.txt", "thesis.txt"})
    venv.files.put(paths::join(venv.root, name), venv.good[name] = "new");
  venv.go_back(good);
  CHECK(venv.now() == venv.good);
}

TEST_CASE("kept: a package outside the environment is not taken for restored") {
  KeptVenv venv;
  Snapshot good = venv.kept_scan();
  good.add({"outer", "1", "", "pip", "/home/site/outer-1.dist-info"});
  CHECK(way_back_to(venv.kept(), good, venv.scan()).missing == Strings{"outer"});
}

TEST_CASE("kept: what a later install has overwritten does not become part of the state before it") {
  KeptVenv venv;
  const Snapshot good = venv.kept_scan();
  const Sighting seen{
      .distributions = good.packages, .extent = venv.extent, .checked_at = Time(Duration(venv.clock))};
  venv.install("squatter", "1", {{"app/__init__.py", "squatter"}});
  CHECK(is_yielding(keep_state(venv.store, seen, Revisit::Files, {}).error()));
}

TEST_CASE("kept: nothing is copied unless the user allows it, and then it counts") {
  KeptVenv venv;
  venv.install("big", "1", {{"big.py", large}});
  venv.files.has_hard_links = false;
  CHECK(venv.keep().error().message.id() == "kept.needs-copy");
  venv.options.may_copy = true;
  venv.files.room = large.size();
  CHECK(venv.keep().error().message.id() == "kept.no-room");
  venv.files.room *= 10;
  REQUIRE(venv.keep());
  CHECK(venv.weighed(venv.kept()).at(0).bytes / large.size() == 1);
  venv.uninstall("big");
  CHECK(venv.weighed(venv.kept()).at(0).bytes / large.size() == 1);
}

TEST_CASE("kept: no state is made of what an installer is taking apart") {
  KeptVenv venv;
  venv.options.is_installer_at_work = [] { return true; };
  venv.files.remove_tree(venv.site + "/base/__init__.py");
  CHECK(is_yielding(venv.keep().error()));
  venv.install_base("2");
  venv.options.is_in_installers_way = true;
  CHECK(is_yielding(venv.keep().error()));
  CHECK(venv.kept().states.empty());
}

TEST_CASE("kept: a state costs what only it holds, and what a cache shares is told apart") {
  KeptVenv venv;
  venv.install("big", "1", {{"big.py", large}, {"cached.py", large + large}});
  REQUIRE(venv.files.hard_link(venv.site + "/cached.py", "/state/cache"));
  REQUIRE(venv.keep());
  venv.install_base("2");
  REQUIRE(venv.keep());
  const auto costs = [&] {
    const Kept all = venv.kept();
    std::vector<std::uint64_t> found;
    for (const Holding& each : venv.weighed(all))
      append(found, {each.bytes / large.size(), each.shared_bytes / large.size()});
    return found;
  };
  CHECK(costs() == std::vector<std::uint64_t>{0, 0, 0, 0});
  venv.uninstall("big");
  CHECK(costs() == std::vector<std::uint64_t>{0, 0, 1, 2});
  venv.files.remove_tree("/state/cache");
  CHECK(costs() == std::vector<std::uint64_t>{0, 0, 3, 0});
}

/// Five states of 100 kB each, of which the second was the last to work.
void keep_five(KeptVenv& venv) {
  for (int i = 1; i <= 5; ++i) {
    venv.install("big", std::to_string(i), {{"big.py", large}});
    REQUIRE(venv.keep(i <= 2 ? Soundness::Sound : Soundness::Broken));
  }
}

TEST_CASE("kept: the oldest go first, and the last that worked only when the disk is filling") {
  KeptVenv venv;
  keep_five(venv);
  CHECK(venv.thin(450'000) == Numbers{5, 4, 3, 2, 1});
  CHECK(venv.thin(250'000) == Numbers{5, 4, 2});
  CHECK(venv.thin(1) == Numbers{5, 2});
  venv.files.room = 50'000;
  CHECK(venv.thin(450'000) == Numbers{5});
  venv.files.remove_tree(venv.root);
  CHECK(venv.thin(450'000, Tenancy::JustDeleted).empty());
  CHECK(venv.files.contents(venv.store.folder()).empty());
}

TEST_CASE(
    "kept: a state that has to stay leaves room for small ones, and one that was not checked may be the good "
    "one") {
  KeptVenv venv;
  for (const Soundness soundness :
       {Soundness::Sound, Soundness::Sound, Soundness::Unchecked, Soundness::Broken}) {
    venv.install("big", std::to_string(venv.clock), {{"big.py", venv.kept().states.empty() ? "" : large}});
    REQUIRE(venv.keep(soundness));
  }
  CHECK(venv.thin(50'000) == Numbers{4, 3, 2, 1});
  CHECK(venv.thin(1) == Numbers{4, 3, 2});
}

TEST_CASE("kept: a deleted environment gives the room back after its respite") {
  KeptVenv venv;
  keep_five(venv);
  venv.files.remove_tree(venv.root);
  CHECK(venv.thin(1, Tenancy::JustDeleted) == Numbers{5, 2});
  CHECK(venv.thin(1'000'000, Tenancy::Over).empty());
}

TEST_CASE("kept: after 200 installs the store is within its budget, and no larger than after 50") {
  KeptVenv venv;
  std::mt19937 random(23);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  size_t after_fifty = 0;
  for (int i = 1; i <= 500; ++i) {
    venv.install("big", std::to_string(i),
                 {{"big.py", large.substr(i <= 50 ? large.size() - 1 : random() % large.size())}});
    REQUIRE(venv.keep());
    venv.thin(300'000);
    if (i == 50) after_fifty = venv.files.contents(venv.store.folder()).size();
  }
  size_t bytes = 0;
  for (const auto& each : venv.files.contents(venv.store.folder()))
    bytes += contains(each.first, "state-") ? 0 : each.second.size();
  CHECK(bytes <= 300'000 + venv.files.entry_info(venv.site + "/big.py").size + 1000);
  CHECK(venv.files.contents(venv.store.folder()).size() <= after_fifty);
}

TEST_CASE("kept: whichever write of keeping and thinning goes wrong, every state that is left is whole") {
  for (const auto mishap : {MemoryFiles::Mishap::Kill, MemoryFiles::Mishap::Refusal}) {
    for (int writes = 0, failed = 1; failed != 0; ++writes) {
      KeptVenv venv;
      const Snapshot first = venv.kept_scan();
      const StringMap old = venv.good;
      venv.install_base("2");
      const Snapshot second = venv.scan();
      const StringMap next = venv.now();
      venv.files.fail_after(writes, mishap);
      try {
        if (venv.keep()) venv.thin(1);
      } catch (const Killed&) {  // NOLINT(bugprone-empty-catch)
      }
      failed = venv.files.has_failed() ? 1 : 0;
      CHECK(venv.now() == next);
      const Kept left = venv.kept();
      REQUIRE(!left.states.empty());
      venv.files.remove_tree(venv.root);
      for (const KeptState& state : left.states) {
        venv.go_back(state.number == 1 ? first : second);
        CHECK(venv.now() == (state.number == 1 ? old : next));
      }
    }
  }
}

TEST_CASE("kept: whichever write of going back goes wrong, the environment is the old one or the new") {
  for (const auto mishap : {MemoryFiles::Mishap::Kill, MemoryFiles::Mishap::Refusal}) {
    for (int writes = 0, failed = 1; failed != 0; ++writes) {
      KeptVenv venv;
      const Snapshot good = venv.kept_scan();
      venv.install_base("2");
      const StringMap broken = venv.now();
      venv.files.fail_after(writes, mishap);
      try {
        std::ignore = venv.commit(venv.gathered(good));
      } catch (const Killed&) {  // NOLINT(bugprone-empty-catch)
      }
      failed = venv.files.has_failed() ? 1 : 0;
      Recovery recovery;
      for (const std::string& folder : venv.files.disk().glob("/state/fixes", "*/"))
        recover_receipt(venv.files, folder, recovery);
      CHECK(has(std::vector{venv.good, broken}, venv.now()));
      venv.go_back(good);
      CHECK(venv.now() == venv.good);
    }
  }
}

TEST_CASE("kept: whichever file of the store is damaged, it is the right files that come back or none") {
  KeptVenv model;
  model.kept_scan();
  for (const auto& [name, text] : model.files.contents(model.store.folder())) {
    for (const bool is_lost : {true, false}) {
      KeptVenv venv;
      const Snapshot good = venv.kept_scan();
      venv.files.remove_tree(venv.root);
      const std::string file = paths::join(venv.store.folder(), name);
      if (is_lost) venv.files.remove_tree(file);
      if (!is_lost) REQUIRE(venv.files.overwrite_file(file, text.substr(text.size() / 2)));
      const Gathered way = venv.gathered(good);
      if (!way.way.missing.empty()) continue;
      REQUIRE(venv.commit(way));
      CHECK((venv.now() == venv.good) == way.damage.empty());
    }
  }
}

}  // namespace
}  // namespace gpuvigil
