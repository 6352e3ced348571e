#pragma once

#include <string>
#include <vector>

namespace gpuvigil {

struct RunningTensorBoard {
  std::string address;
  std::string logdir;
};

/// Each leaves a file under .tensorboard-info in the temporary folder, which stays if it is killed.
std::vector<RunningTensorBoard> running_tensorboards();

}  // namespace gpuvigil
