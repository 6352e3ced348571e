// The searches of `bisect`, and what is said after a crash.
#include "fix/bisection.hpp"

#include <doctest/doctest.h>
#include <set>

#include "explain/crash.hpp"
#include "model/release.hpp"

namespace gpuvigil {
namespace {

/// Counts the different sets that it is asked about.
struct Guilt {
  Strings least(int count, const Companions& companions = std::identity()) {
    Strings packages;
    for (int i = 0; i < count; ++i) packages.push_back(std::to_string(i));
    const auto ask = [&](const Strings& names) -> Result<bool> {
      asked.emplace(names.begin(), names.end());
      return passes(names);
    };
    Strings found = least_to_take_back(packages, companions, ask)->value_or(Strings{"none"});
    std::ranges::sort(found);
    return found;
  }

  std::function<bool(const Strings&)> passes;
  std::set<std::set<std::string>> asked;
};

TEST_CASE("bisect: one culprit among 32 packages, or 32 states, takes six questions") {
  for (size_t culprit = 0; culprit < 32; ++culprit) {
    Guilt guilt{[&](const Strings& names) { return has(names, std::to_string(culprit)); }};
    CHECK(guilt.least(32) == Strings{std::to_string(culprit)});
    CHECK(guilt.asked.size() <= 6);
    int questions = 0;
    CHECK(*last_passing(32, [&](size_t state) -> Result<bool> {
      return ++questions > 0 && state <= culprit;
    }) == culprit);
    CHECK(questions <= 6);
  }
}

TEST_CASE("bisect: it finds culprits that act together, and leaves out what only another needed") {
  CHECK(Guilt{[](const Strings& names) { return has(names, "2") && has(names, "7"); }}.least(9) ==
        Strings{"2", "7"});
  CHECK(Guilt{[](const Strings& names) {
          return has(names, "1") && (!has(names, "0") || has(names, "5"));
        }}.least(8) == Strings{"1"});
  CHECK(Guilt{[](const Strings&) { return false; }}.least(4) == Strings{"none"});
  const auto pair_up = [](Strings names) {
    if (has(names, "3")) add_once(names, "6");
    return names;
  };
  CHECK(Guilt{[](const Strings& names) { return has(names, "3"); }}.least(8, pair_up) == Strings{"3", "6"});
}

TEST_CASE("bisect: states that are too old for the command do not hide the one that passes") {
  for (size_t only = 0; only < 12; ++only)
    CHECK(*last_passing(12, [&](size_t state) -> Result<bool> { return state == only; }) == only);
  CHECK(!last_passing(12, [](size_t) -> Result<bool> { return false; })->has_value());
  CHECK(!last_passing(12, [](size_t) -> Result<bool> { return Error{"cannot tell"}; }));
}

TEST_CASE("two ranges are joined with each clause once") {
  CHECK(both_ranges(">=1,<3.0", "<3.0,!=2.1") == ">=1,<3.0,!=2.1");
  CHECK(both_ranges("", "<2") == "<2");
  CHECK(both_ranges("<2", "") == "<2");
}

TEST_CASE("ranges overlap if any version lies in both") {
  for (const auto& [one, other] : StringMap{{">1", "<1.0.1"},
                                            {"", "<2"},
                                            {"==1.*", ">=1.5"},
                                            {"!=1.0", "~=1.0"},
                                            {"<=2", ">=2"},
                                            {">3", ">4"}})
    CHECK_MESSAGE(ranges_overlap(one, other), one);
  for (const auto& [one, other] :
       StringMap{{"<0.26", ">=0.28"}, {"==1.*", "==2.0"}, {"<2", ">=2"}, {"~=1.4", ">2"}})
    CHECK_MESSAGE(!ranges_overlap(one, other), one);
}

/// `store` and `other` have been upgraded. `table` can use `store`, which used to have `old`.
Strings blamed_for(Crash crash, const std::string& type, const std::string& message,
                   const Strings& packages) {
  Snapshot before;
  for (const char* name : {"other", "store", "table"}) before.add({name, "1"});
  before.requirements.optional_bounds = {{"table", "store", ""}};
  for (const Package& each : before.packages) before.sweep.modules[each.name] = {each.name};
  Snapshot now = before;
  now.packages[0].version = now.packages[1].version = "2";
  Raised raised{type, message, {{"/code/train.py", "<module>"}}};
  for (const std::string& each : packages)
    raised.frames.push_back({"/env/site-packages/" + each + "/core.py", "work"});
  if (!type.empty()) crash.failure = failure_of({raised});
  const OldText had = [](const std::string& package, const std::string& one, const std::string& other) {
    return package == "store" && contains(one + " " + other, "old");
  };
  Strings names;
  for (const Change& each : behind_crash(crash, before, now, had)) names.push_back(each.name);
  return names;
}

TEST_CASE("crash: an unedited program that has run before gets the likeliest change, or all") {
  const Crash unedited{.has_ended_before = true, .loaded = {"other", "table"}};
  CHECK(blamed_for({.has_ended_before = true, .loaded = {"json"}}, "ValueError", "bad", {}).empty());
  CHECK(blamed_for(unedited, "ValueError", "bad", {"table"}) == Strings{"store"});
  CHECK(blamed_for(unedited, "AssertionError", "", {}) == Strings{"other", "store"});
  CHECK(blamed_for(unedited, "", "", {}) == Strings{"other", "store"});
  CHECK(blamed_for(unedited, "FileNotFoundError", "data.csv", {"store"}).empty());
}

TEST_CASE("crash: otherwise the traceback has to implicate a change, which a typo does not") {
  for (const Crash& crash : {Crash{.has_ended_before = true, .is_edited = true}, Crash()}) {
    CHECK(blamed_for(crash, "AttributeError", "module 'store' has no attribute 'old'", {}) ==
          Strings{"store"});
    CHECK(blamed_for(crash, "TypeError", "read() got an unexpected keyword argument 'old'", {}) ==
          Strings{"store"});
    CHECK(blamed_for(crash, "AttributeError", "'Float32' object has no attribute 'value'", {"table"}) ==
          Strings{"store"});
    CHECK(blamed_for(crash, "ValueError", "bad", {"table", "store"}) == Strings{"store"});
    CHECK(blamed_for(crash, "AttributeError", "module 'store' has no attribute 'odl'", {"store"}).empty());
    CHECK(blamed_for(crash, "TypeError", "read() got an unexpected keyword argument 'odl'", {}).empty());
    CHECK(blamed_for(crash, "ValueError", "shapes do not match", {"store"}).empty());
    CHECK(blamed_for(crash, "NameError", "name 'x' is not defined", {}).empty());
    CHECK(blamed_for(crash, "", "", {}).empty());
  }
}

}  // namespace
}  // namespace gpuvigil
