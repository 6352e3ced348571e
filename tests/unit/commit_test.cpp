// A clone is changed, committed and taken back, on files in memory.
#include "change/commit.hpp"

#include "change/undo_limits.hpp"
#include "memory_files.hpp"

namespace gpuvigil {
namespace {

/// An environment with an application and the package that it uses.
struct Workbench {
  explicit Workbench(const std::string& folder = "/envs") : root(folder + "/work"), staged(folder + "/.abc") {
    for (const auto& [name, text] : old) files.put(paths::join(root, name), replace_all(text, "ROOT", root));
    old = now();
    REQUIRE(files.make_private_folder(staged));
  }

  StringMap now() const { return files.contents(root); }

  Result<Clone> clone() {
    return Clone::make(files, {.root = root, .sites = {root + "/site"}, .scripts = {root + "/bin"}}, staged);
  }

  /// Upgrades `base` on a clone, and adds a line to a script.
  std::vector<Difference> upgrade() {
    const Clone copy = *clone();
    files.remove_tree(staged + "/site/base");
    files.remove_tree(staged + "/site/base-1.txt");
    files.put(staged + "/site/base/new.py", "new");
    files.put(staged + "/site/base-2.txt", "2");
    files.put(staged + "/bin/activate", "start\nours\n");
    return *copy.differences();
  }

  Receipt start(const std::string& environment = "") {
    const std::string& path = environment.empty() ? root : environment;
    return *Receipt::start(files, folders, {.environment = {path, path}}, "");
  }

  Receipt committed() {
    Receipt receipt = start();
    REQUIRE(commit_files(files, upgrade(), receipt));
    return receipt;
  }

  /// As the next command would.
  Recovery recover() {
    Recovery recovery;
    for (const std::string& folder : files.disk().glob(folders.receipts(), "*/"))
      recover_receipt(files, folder, recovery);
    return recovery;
  }

  Result<std::vector<Receipt>> latest(const std::string& environment) {
    return Receipt::latest(files, folders.receipts(), environment);
  }

  MemoryFiles files;
  Folders folders{.state = "/state"};
  std::string root;
  std::string staged;
  StringMap old = {{"bin/activate", "start\n"},
                   {"bin/tool", "#!ROOT/bin/python"},
                   {"site/app/main.py", "app"},
                   {"site/base/old.py", "old"},
                   {"site/base-1.txt", "1"}};
};

const Echo silence = [](const std::string&) {};

TEST_CASE_FIXTURE(Workbench,
                  "a clone shares the packages' files, and has its own of those that name it or are edited") {
  REQUIRE(clone());
  CHECK(files.entry_info(staged + "/site/app/main.py").names == 2);
  CHECK(files.entry_info(staged + "/site/base-1.txt").names == 1);
  CHECK(files.disk().text(staged + "/bin/tool") == "#!/envs/.abc/bin/python");
  REQUIRE(unshare(files, staged + "/site/app/main.py"));
  REQUIRE(files.overwrite_file(staged + "/site/app/main.py", "theirs"));
  CHECK(now() == old);
}

TEST_CASE_FIXTURE(Workbench, "with no hard links a clone copies, or says how much room it needs") {
  files.has_hard_links = false;
  files.put(root + "/site/app/weights", std::string(2'500'000, 'x'));
  SUBCASE("room enough") { CHECK(clone()->differences()->empty()); }
  SUBCASE("too little") {
    files.room = 1'200'000;
    CHECK(contains(clone().error().message.str(), "a copy needs 3 MB there, and 1 MB are free"));
  }
}

TEST_CASE_FIXTURE(Workbench, "a folder of which nothing is left as it was is one difference") {
  Strings changed;
  for (const Difference& each : upgrade()) changed.push_back(each.path.substr(root.size() + 1));
  CHECK(changed == Strings{"bin/activate", "site/base", "site/base-1.txt", "site/base-2.txt"});
}

/// Gives whether the work ran to its end with nothing going wrong.
template <class Work>
bool survives(Workbench& bench, int writes, MemoryFiles::Mishap mishap, Work work) {
  bench.files.fail_after(writes, mishap);
  try {
    std::ignore = work();
  } catch (const Killed&) {
    return false;
  }
  return !bench.files.has_failed();
}

TEST_CASE("a commit or an undo that is killed or refused at any step ends in the old state or the new") {
  for (const std::string folder : {"/envs", "/other/envs"}) {
    Workbench model(folder);
    model.committed();
    const StringMap upgraded = model.now();
    REQUIRE(upgraded != model.old);
    for (const auto mishap : {MemoryFiles::Mishap::Kill, MemoryFiles::Mishap::Refusal}) {
      for (const bool is_undo : {false, true}) {
        int torn = 0;
        bool has_ended = false;
        for (int writes = 0; !has_ended; ++writes) {
          CAPTURE(folder);
          CAPTURE(writes);
          Workbench bench(folder);
          Receipt receipt = is_undo ? bench.committed() : bench.start();
          const auto differences = is_undo ? std::vector<Difference>() : bench.upgrade();
          has_ended = survives(bench, writes, mishap, [&] {
            return is_undo ? take_back(bench.files, receipt, silence)
                           : commit_files(bench.files, differences, receipt);
          });
          torn += bench.now() != bench.old && bench.now() != upgraded ? 1 : 0;
          CHECK(bench.recover().is_whole);
          // The receipt is there exactly if the change is.
          CHECK(bench.now() == (bench.latest(bench.root)->empty() ? bench.old : upgraded));
          if (has_ended) CHECK(bench.now() == (is_undo ? bench.old : upgraded));
        }
        CHECK((torn > 0) == (mishap == MemoryFiles::Mishap::Kill));
      }
    }
  }
}

TEST_CASE("what the user installs after a kill is not overwritten") {
  for (int writes = 0;; ++writes) {
    Workbench bench;
    Receipt receipt = bench.start();
    const auto differences = bench.upgrade();
    REQUIRE_FALSE(survives(bench, writes, MemoryFiles::Mishap::Kill,
                           [&] { return commit_files(bench.files, differences, receipt); }));
    if (!bench.now().contains("site/base/new.py")) continue;
    bench.files.put(bench.root + "/site/base/new.py", "the user's");
    const StringMap theirs = bench.now();
    CHECK(bench.recover().told.at(0).id() == "recovery.overtaken");
    CHECK(bench.now() == theirs);
    break;
  }
}

TEST_CASE_FIXTURE(Workbench, "a commit is refused if the environment has changed since it was cloned") {
  const auto differences = upgrade();
  files.put(root + "/site/base/old.py", "patched");
  const StringMap patched = now();
  Receipt receipt = start();
  CHECK(commit_files(files, differences, receipt).error().message.id() == "exchange.changed");
  CHECK(now() == patched);
}

TEST_CASE_FIXTURE(Workbench, "a change that was never checked is taken back") {
  files.put(committed().unchecked_mark(), "");
  CHECK(recover().told.at(0).id() == "recovery.unchecked");
  CHECK(now() == old);
}

TEST_CASE_FIXTURE(Workbench, "an undo keeps the lines that others have added, and destroys no later change") {
  Receipt receipt = committed();
  SUBCASE("a line") {
    files.put(root + "/bin/activate", "start\nours\ntheirs\n");
    REQUIRE(take_back(files, receipt, silence));
    old["bin/activate"] = "start\ntheirs\n";
    CHECK(now() == old);
  }
  SUBCASE("a file") {
    files.put(root + "/site/base/mine.py", "");
    CHECK(take_back(files, receipt, silence).error().message.id() == "apply.undo.later");
    CHECK(now().contains("site/base/mine.py"));
  }
  SUBCASE("a lost kept file") {
    files.remove_tree(receipt.replaced.at(1).kept);
    CHECK(take_back(files, receipt, silence).error().message.id() == "apply.undo.lost");
    CHECK(now().contains("site/base/new.py"));
  }
}

TEST_CASE_FIXTURE(Workbench, "each environment has its own ten receipts") {
  REQUIRE(start().save(files));
  files.put("/envs/busy/pyvenv.cfg", "");
  for (int i = 0; i < 11; ++i) REQUIRE(start("/envs/busy").save(files));
  drop_old_receipts(files, folders.receipts());
  CHECK(files.disk().glob(folders.receipts(), "*/").size() == 11);
  CHECK(paths::name(latest(root)->at(0).folder) == "100000");
  CHECK(paths::name(latest("/envs/busy")->at(0).folder) == "100011");
}

TEST_CASE_FIXTURE(Workbench, "a damaged receipt is named, and hinders no other") {
  REQUIRE(start("/envs/other").save(files));
  const std::string file = start().file();
  for (const std::string damage :
       {"", "{}", R"({"before": 7})", R"({"before": {}, "replaced": "x"})", "\1\1"}) {
    files.put(file, damage);
    CHECK(contains(latest(root).error().message.str(), file + " is damaged"));
    CHECK(latest("/envs/other")->size() == 1);
  }
}

TEST_CASE("an undo is refused where a later install has changed its package, or needs it") {
  const auto with = [](std::vector<Package> packages) { return Snapshot{.packages = std::move(packages)}; };
  const Receipt receipt{.before = with({{"base", "1"}}), .after = with({{"base", "2"}}), .keeps_files = true};
  Snapshot later = with({{"app", "1"}, {"base", "2"}});
  CHECK(objection_to_undo(receipt, later).empty());
  later.requirements.bounds = {{"app", "base", ">=2"}};
  CHECK(objection_to_undo(receipt, later).id() == "apply.undo.needed");
  CHECK(objection_to_undo(receipt, with({{"base", "3"}})).id() == "apply.undo.later");
  CHECK(objection_to_undo(receipt, {.presence = Presence::Gone}).id() == "apply.undo.absent");
}

}  // namespace
}  // namespace gpuvigil
