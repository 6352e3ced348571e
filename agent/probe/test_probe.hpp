#pragma once

#include "model/target.hpp"
#include "probe/setup.hpp"

namespace gpuvigil {

/// One run of the user's test command.
struct TestJob {
  std::string line;    ///< For the system's shell.
  std::string folder;  ///< The project's; empty if there is none.
  Strings guarded;     ///< What it may not change.
  Strings installers;  ///< The names of the programs that could change that.
  Strings secrets;     ///< What a failure may not quote.
  std::string prefix;  ///< Of the environment.
  // For a test on a stage.
  std::string real_prefix;  ///< The environment that it stands in for.
  std::string site;         ///< The stage's own site-packages.
};

/// The variable that tells `gpuvigil internal installer` which environment to keep an installer out of.
constexpr const char* guarded_prefix_variable = "GPUVIGIL_GUARDED";

/// Runs the line. It can use the network and the GPU, and write anywhere but in what is guarded.
Attempt probe_command(const ProbeSetup& setup, const TestJob& job);

/// What a failed test has printed about its failure: the first traceback that comes from a package, else the
/// first of all, else `ending` and the last words.
Failure failure_in_output(const std::string& output, const Message& ending);

}  // namespace gpuvigil
