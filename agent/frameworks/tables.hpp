#pragma once

#include <string>

#include "model/version.hpp"

/// The compatibility tables in schema/tables. The installed files outrank them.
namespace gpuvigil {

/// The version in the name of a library of that CUDA release: "11.0" for cudart in 11.2.
std::string library_suffix(const std::string& component, const Version& cuda);

struct TestedBuild {
  std::string cuda;
  std::string cudnn;
};

/// What the official build of a framework's release uses; empty for a release that is not listed.
TestedBuild tested_build(const std::string& module, const Version& release);

}  // namespace gpuvigil
