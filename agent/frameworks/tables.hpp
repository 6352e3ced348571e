#pragma once

#include <string>
#include <vector>

#include "base/platform.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

/// The compatibility tables in schema/tables. The installed files outrank them.
namespace gpuvigil {

/// The version in the name of a library of that CUDA release: "11.0" for cudart in 11.2.
std::string library_suffix(const std::string& component, const Version& cuda);

/// The CUDA release that a CUPTI came with, by its file name; empty if that does not tell.
Version cuda_of_cupti(const std::string& file_name);

/// The oldest driver that runs programs built with that CUDA; empty if it is not known.
std::string least_driver(const Version& cuda, Platform platform);

/// The compute capabilities that a CUDA release can compile for, lowest and highest; empty if not known.
std::pair<Version, Version> capabilities_of(const Version& cuda);

/// The official builds of a run of releases.
struct TestedBuild {
  std::string from;
  std::string to;
  std::string cuda;
  std::string cudnn;
  std::string tensorrt;
  std::string oldest_python;
  std::string newest_python;
  std::string lowest_capability;
  std::string highest_capability;
  std::string gpu_package;
  std::vector<std::string> limits;  ///< On its dependencies, which it needs and does not declare.
};

/// The oldest first. For Windows, only those that use the GPU there.
std::vector<TestedBuild> tested_builds(const std::string& module, Platform platform);
/// Empty for a release that is not listed.
TestedBuild tested_build(const std::string& module, const Version& release);

/// One of the CUDA builds that a framework publishes side by side, each in an index of its own.
struct BuildVariant {
  std::string name;  ///< "cu126"
  std::string cuda;
  std::string from;
  std::string to;
  std::string lowest_capability;
  std::string highest_capability;
};

/// The oldest first.
std::vector<BuildVariant> build_variants(const std::string& module);

struct Defect {
  std::string component;
  std::string versions;
  std::string good;
  bool wrong_numbers = false;  ///< Otherwise the framework refuses it.
};

std::vector<Defect> known_defects(const std::string& module);

/// Whether that release of a package with one binary for each CUDA takes only that of the very same one.
bool needs_exact_cuda(const std::string& package, const std::string& version);

/// The versions of TensorBoard's profile plugin that suit a TensorFlow, as a requirement's range.
std::string profile_plugin_range(const Version& tensorflow);

/// The builds that uv's --torch-backend accepts.
Strings uv_backends();

/// The first cuDNN that has no code for a GPU of that compute capability; empty if there is none.
Version first_cudnn_without(const Version& capability);

}  // namespace gpuvigil
