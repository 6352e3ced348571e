#pragma once

#include <optional>
#include <vector>

#include "model/incident.hpp"

namespace gpuvigil {

enum class News {
  Broke,
  Recovered,        ///< The packages of the incident are there and have no problem left.
  PartlyRecovered,  ///< The incident is over, but a package was removed or has another problem.
  Gone,  ///< Its environments were deleted, or what failed is no longer tried. It is worth no toast.
  StillHealthy,
};

/// Something that is worth a toast.
struct Announcement {
  News news = News::Broke;
  std::optional<Incident> incident;  ///< For all but StillHealthy.
  Strings environments;              ///< For StillHealthy.
  std::vector<Change> changes;       ///< Those that mended it, or that did no harm.
  std::string host;                  ///< As in HostReport; empty for this machine.
};

}  // namespace gpuvigil
