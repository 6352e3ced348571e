// year_of_history FILE ENVIRONMENT COUNT: adds that many changes to the last snapshot of an environment, by
// the agent's own code. One in twenty is NumPy 2, which the next undoes; the others upgrade a package.
#include <random>

#include "app/tracker.hpp"
#include "base/version.hpp"
#include "inventory/packages.hpp"
#include "os/system.hpp"

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  using namespace gpuvigil;
  if (count != 4) return 2;
  auto database = Database::open(words[1], Access::Write);
  database->run("PRAGMA synchronous = OFF");
  Snapshot snapshot = History(*database).checkup(words[2]).value().snapshot;
  const std::string good_numpy = snapshot.numpy.version;
  std::mt19937 chance(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  Tracker tracker(*database);
  for (int step = 0; step < Version(words[3])[0]; ++step) {
    const bool of_numpy = step % 20 < 2;
    Package* package =
        of_numpy ? first_where(snapshot.packages, [](const Package& each) { return each.name == "numpy"; })
                 : &snapshot.packages[chance() % snapshot.packages.size()];
    package->version = Version(package->version).text(2) + "." + std::to_string(step);
    if (of_numpy) snapshot.numpy.version = package->version = step % 20 == 0 ? "2.1.3" : good_numpy;
    package->record = site_of(*package) + "/" + package->name + "-" + package->version + ".dist-info";
    package->installer = "pip";
    ++package->installed_ms;
    tracker.take(snapshot, os::now(), os::now());
    tracker.incident_news();
    tracker.healthy_news();
  }
  return 0;
}
