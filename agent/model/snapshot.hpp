#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/environment.hpp"
#include "model/framework.hpp"
#include "model/machine.hpp"
#include "model/package_facts.hpp"
#include "model/target.hpp"

namespace gpuvigil {

/// A folder on a search path that does not exist as it is written.
struct MistypedEntry {
  std::string variable;
  std::string entry;
  std::string meant;  ///< The existing folder that it resembles, if any.
  bool holds_cuda = false;
  std::string file;  ///< The script in which it is written, if that was found.
};

/// A file or folder of the environment that is there, and that this user may not read.
struct Unreadable {
  std::string path;
  std::string package;  ///< The one that it belongs to. Empty if it hides which packages there are.
};

/// What Jupyter starts for one entry of its list of kernels.
struct KernelSpec {
  std::string name;
  std::string file;
  std::string program;
  bool exists = true;
  std::string environment;  ///< That of the program, if it is a Python.
};

/// What may keep a library from being found, and where else it lies.
struct LibrarySearch {
  std::vector<MistypedEntry> mistyped;
  StringMap misrooted;  ///< The variables that should name a toolkit and name its bin, each with the toolkit.
  Strings newer_folders;  ///< Library folders that a new terminal would have, and this one lacks.
  std::vector<Copy> copies;
};

/// What the packages rest on outside the environment.
struct Outside {
  std::optional<std::vector<Shadow>> shadows;  ///< Nothing where they were not looked for.
  std::vector<EditableInstall> editables;
  std::optional<BuildTools> build_tools;
};

enum class Presence { Whole, WithoutPython, Gone };

/// Everything that one scan learned, with no judgement.
struct Snapshot {
  Environment environment;
  Platform platform = Platform::Linux;
  Depth depth = Depth::Read;
  Presence presence = Presence::Whole;
  std::vector<Unreadable> unreadable;
  bool assume_gpu = false;

  Machine machine;
  Interpreter python;
  Variables variables;  ///< After the environment's activation.
  LibrarySearch search;
  Outside outside;
  Tools tools;
  std::vector<KernelSpec> kernels;  ///< The user's for the machine, or those in or named for an environment.

  std::vector<Package> packages;  ///< In the order of their names, which `add` keeps.
  std::vector<Package> conda_packages;
  Requirements requirements;
  Integrity integrity;
  Numpy numpy;
  std::vector<Framework> frameworks;
  std::vector<Extension> extensions;
  TensorBoard tensorboard;

  Probed probed;
  Usage usage;
  Sweep sweep;

  bool exists() const { return presence != Presence::Gone; }
  bool has_interpreter() const { return presence == Presence::Whole; }
  bool on_windows() const { return platform == Platform::Windows; }
  const Framework* framework(const std::string& module) const;
  /// The one whose package has that name.
  const Framework* framework_of(const std::string& name) const;
  /// If not, the snapshot says nothing else that can be believed.
  bool is_readable() const;
  const Extension* extension(const std::string& name) const;
  const Package* package(const std::string& name) const;
  void add(Package added);
  const Package* conda_package(const std::string& name) const;
  /// The record of conda that a Python package came with, whose name may differ: pytorch for torch.
  const Package* conda_source(const std::string& name) const;
  /// Python's packages, with conda's build where it made them, and the rest of conda's. By name.
  std::vector<Package> all_packages() const;
  const LoadResult* load_of(const std::string& path) const;
  const RunReport* run_of(const std::string& module) const;
  /// What is imported in the place of that module, or of the package that holds it.
  const Shadow* shadow_of(const std::string& module) const;
  /// The distributions that install a module: by their records if those were read, else by their names.
  Strings owners_of(const std::string& module) const;
  /// The command that tries its targets now.
  Strings check_command() const;
  /// Whether the system or NVML shows one, whatever CUDA says.
  bool has_gpu() const { return machine.hardware.has_gpu || machine.driver.nvml_gpus > 0; }
  /// Whether a GPU is there to be used, so that failing to use it is a fault.
  bool expects_gpu() const { return assume_gpu || has_gpu() || !machine.driver.gpus.empty(); }
};

}  // namespace gpuvigil
