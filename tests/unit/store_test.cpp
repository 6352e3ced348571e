#include <random>

#include "history/history.hpp"
#include "history/writer.hpp"
#include "model/json.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

TEST_CASE_FIXTURE(Workshop, "every snapshot comes back as it went in, and most take little room") {
  auto database = Database::open(path("history"), Access::Write);
  database->run("PRAGMA synchronous = OFF");
  std::mt19937 chance(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  Snapshot snapshot{.environment = {"/env"}};
  std::map<std::string, Package> packages;
  Strings stored;
  for (int step = 0; step < 160; ++step) {
    const std::string name = "p" + std::to_string(chance() % 60) + (step % 3 == 0 ? "-x" : "");
    packages[name] = {name, std::to_string(step), "", "pip", "/site/~0/" + name + "\xff"};
    if (step % 7 == 6) packages.erase(packages.begin());
    snapshot.packages.clear();
    for (const auto& each : packages) snapshot.add(each.second);
    snapshot.integrity.leftovers.resize(chance() % 3, name);
    snapshot.frameworks.resize(1);
    snapshot.frameworks[0].import_fault = step % 2 == 0 ? std::optional(LinkFault()) : std::nullopt;
    HistoryWriter(*database).record({snapshot, {}, {.changes = {Change()}}});
    stored.push_back(dump(snapshot));
  }
  for (size_t i = 0; i < stored.size(); ++i)
    CHECK(dump(History(*database).scan(static_cast<std::int64_t>(i) + 1).value().snapshot) == stored[i]);
  CHECK(database->run("SELECT count(*) FROM snapshots WHERE base IS NULL").at(0).number(0) < 5);
  CHECK(database->run("SELECT max(steps) FROM snapshots").at(0).number(0) == 100);
}

}  // namespace
}  // namespace gpuvigil
