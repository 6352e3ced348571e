#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/evidence.hpp"
#include "model/library.hpp"
#include "model/text.hpp"

namespace gpuvigil {

enum class Depth { Read, Load, Run };

enum class EnvironmentKind { System, Venv, Conda, Standalone };

/// A place where Python packages live. One with an empty path stands for the machine itself.
struct Environment {
  std::string path;  ///< Its identity: the prefix or, where Pythons share one (/usr), the interpreter.
  std::string prefix;
  std::string python;
  EnvironmentKind kind = EnvironmentKind::System;
  bool trusted = false;  ///< Whether its code may be run.

  bool is_machine() const { return path.empty(); }
  bool operator==(const Environment&) const = default;
};

/// A short name for people: "vision", or "project/.venv".
std::string display_name(const std::string& environment_path);

struct Package {
  std::string name;  ///< Normalised: lower case, with dashes.
  std::string version;
  std::string build;      ///< conda's build string.
  std::string installer;  ///< "pip", "uv", "conda", ... or empty.
  std::string record;     ///< The dist-info or egg-info, or the file in conda-meta.
  std::int64_t installed_ms = 0;
  bool duplicated = false;  ///< Another record in the same folder claims the same name.
};

/// The variables that affect loading and discovery. No others are ever kept.
struct Variables {
  StringMap values;
  /// For each variable, the start-up files that mention it, with a digest of those lines.
  std::map<std::string, StringMap> set_in;
  std::string doubt;  ///< Why a real terminal might have other values; empty if there is no doubt.

  bool operator==(const Variables&) const = default;
};

struct Toolkit {
  std::string root;
  std::string version;
  std::string cudnn;  ///< The version of the cuDNN copied into it, if any.
  std::string cupti;  ///< The path of its CUPTI, if any.
};

/// What the kernel says, without any NVIDIA code being run.
struct Hardware {
  bool has_gpu = false;
  std::string kernel_driver;  ///< The version of the loaded module.
};

/// A folder on a search path that does not exist as it is written.
struct MistypedEntry {
  std::string variable;
  std::string entry;
  std::string meant;  ///< The existing folder that it resembles, if any.
  bool holds_cuda = false;
  std::string file;  ///< The script in which it is written, if that was found.
};

struct Machine {
  Hardware hardware;
  Driver driver;
  std::vector<Toolkit> toolkits;
  std::string default_toolkit;  ///< Where /usr/local/cuda points.
  StringMap cached_libraries;   ///< The NVIDIA entries of the loader's cache, by name.
};

struct Framework {
  std::string module;   ///< What is imported.
  std::string title;    ///< "TensorFlow"
  std::string package;  ///< The distribution that owns the folder.
  std::string version;
  std::string folder;
  bool cuda_build = false;
  std::string cuda_version;
  std::string cudnn_version;      ///< What it was built with, as precisely as is known.
  bool cudnn_from_table = false;  ///< The minor version is that of the official build, not from its files.
  bool exact_cudnn = false;       ///< It also refuses a later minor version.
  std::string cuda_extra;         ///< The extra of its package that installs CUDA, if it has one.
  std::string doubt;              ///< Why its libraries could not be worked out, if so.
  std::vector<Library> libraries;
  Strings search_folders;   ///< Where it looks for them, in order, existing or not.
  std::string link_folder;  ///< One of those that belongs to this package alone.

  std::string label() const { return version.empty() ? title : title + " " + version; }
  const Library* library(const std::string& component) const;
};

/// How the binaries of one package use NumPy's C interface. Files are relative to site-packages.
struct NumpyUse {
  std::string package;
  Strings numpy1_files;    ///< Built with 1.x headers: they refuse NumPy 2.
  Strings pybind11_files;  ///< Built with pybind11 before 2.12: they may misread NumPy 2's arrays.
  std::string floor;       ///< The oldest NumPy that any of its binaries for NumPy 2 accepts.
  std::string floor_file;
  std::string declared;  ///< The versions of NumPy that its metadata asks for: "~=1.19.2".
};

/// How packages are installed into the environment.
struct Tools {
  std::string uv;     ///< A command that runs it, if one was found.
  std::string conda;  ///< Likewise: conda, mamba or micromamba.
  bool conda_forge = false;
  bool pixi = false;
  bool externally_managed = false;
  std::string user_site;
  std::string activation_file;  ///< Where a line can be added that runs at activation.
  std::string startup_file;     ///< Likewise, for every new terminal.
  StringMap conda_previous;     ///< The version that conda's last change of a package replaced.
};

/// Everything that one scan learned, with no judgement.
struct Snapshot {
  Environment environment;
  Depth depth = Depth::Read;
  bool exists = true;
  bool has_interpreter = true;
  bool assume_gpu = false;
  std::string python_version;
  Strings site_folders;
  Variables variables;  ///< After the environment's activation.
  std::vector<MistypedEntry> mistyped;
  Machine machine;
  Tools tools;
  std::vector<Package> packages;
  std::vector<Package> conda_packages;
  std::string numpy_version;  ///< Empty without NumPy.
  std::vector<NumpyUse> numpy_uses;
  std::vector<Framework> frameworks;
  std::vector<Copy> copies;
  std::string probe_doubt;  ///< Why the load probe could not be run, if so.
  std::vector<LoadResult> loads;
  std::vector<RunReport> runs;

  const Package* package(const std::string& name) const;
  const Package* conda_package(const std::string& name) const;
  const LoadResult* load_of(const std::string& path) const;
  const RunReport* run_of(const std::string& module) const;
  /// Whether a GPU is there to be used, so that failing to use it is a fault.
  bool expects_gpu() const { return assume_gpu || machine.hardware.has_gpu || !machine.driver.gpus.empty(); }
};

}  // namespace gpuvigil
