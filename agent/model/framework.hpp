#pragma once

#include "model/library.hpp"

namespace gpuvigil {

/// The GPUs that a build has code for, by compute capability.
struct Architectures {
  std::string lowest;    ///< Empty if its files do not say.
  std::string highest;   ///< Empty if there is no limit.
  bool portable = true;  ///< It also holds code that the driver can compile for a later GPU.
  Strings compiled;  ///< Each capability that it holds machine code for, if its files say. There may be gaps.
  std::string lowest_portable;  ///< With those, the lowest capability that the driver can compile for.
};

/// The parts of a toolkit that XLA needs in order to compile for the GPU.
struct Compiler {
  Strings roots;  ///< Where they are looked for. Empty if the framework needs none, or that is not known.
  std::string libdevice;
  std::string ptxas;
  std::string ptxas_version;
};

/// What a program has to do before a framework finds its libraries. Usually nothing.
struct Prelude {
  std::string first;  ///< A module to import before it.
  std::string call;   ///< One of its functions to call.
};

enum class Backend { Cpu, Cuda, Rocm, Other };

struct Framework {
  std::string module;   ///< What is imported.
  std::string title;    ///< "TensorFlow"
  std::string package;  ///< The distribution that owns the folder.
  std::string version;
  std::string folder;
  Backend backend = Backend::Cpu;
  std::string build;  ///< What tells builds of one version apart, such as "cu121" or "cpu"; may be empty.
  std::string cuda_version;
  std::string cudnn_version;      ///< What it was built with, as precisely as is known.
  bool cudnn_from_table = false;  ///< The minor version is that of the official build, not from its files.
  bool exact_cudnn = false;       ///< It also refuses a later minor version.
  std::string cuda_extra;         ///< The extra of its package that installs CUDA, if it has one.
  Message doubt;                  ///< Why its libraries could not be worked out, if so.
  Strings owners;                 ///< Every distribution that claims the folder, the last installed first.
  bool mixed = false;             ///< They have overwritten each other's files, to its harm.
  Strings parts;                  ///< The other packages that it consists of, such as jaxlib.
  Prelude prelude;
  Architectures architectures;
  Compiler compiler;
  std::optional<LinkFault> import_fault;  ///< What keeps it from loading, NVIDIA's libraries aside.
  Need fault_need = Need::Import;         ///< Gpu if only its GPU part has that fault.
  std::vector<Library> libraries;
  Strings search_folders;   ///< Where it looks for them, in order, existing or not.
  std::string link_folder;  ///< One of those that belongs to this package or environment alone.

  bool cuda_build() const { return backend == Backend::Cuda; }
  std::string label() const { return version.empty() ? title : title + " " + version; }
  const Library* library(const std::string& component) const;
};

/// What there is of TensorBoard and its profile plugin, beyond their packages.
struct TensorBoard {
  std::string host;                  ///< The module of the framework that it serves; empty if there is none.
  bool lacks_pkg_resources = false;  ///< It imports that module, which is not there.
  std::string plugin;                ///< The package of the profile plugin; empty if there is none.
  bool plugin_lacks_extension = false;  ///< It calls a native module that neither it nor TensorFlow has.
  std::string unloadable_extension;     ///< What it ships in place of one.
  std::string command;  ///< What `tensorboard` starts, if that is of an environment without TensorFlow.
  std::string command_owner;
  bool active = false;  ///< This environment is the one that `python` starts.
};

}  // namespace gpuvigil
