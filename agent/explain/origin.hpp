#pragma once

#include "base/text.hpp"
#include "explain/log.hpp"

namespace gpuvigil {

/// Which environment a log comes from, going by the paths in it.
struct LogOrigin {
  Strings environments;  ///< Those of the known ones that it names.
  std::string unknown;   ///< If it names none of them: the site-packages folder that it does name.
};

/// `home` stands for the tilde with which IPython shortens paths.
LogOrigin origin_of(const Log& log, const Strings& environments, const std::string& home);

}  // namespace gpuvigil
