#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/evidence.hpp"
#include "model/library.hpp"
#include "model/origin.hpp"
#include "model/package_facts.hpp"
#include "model/target.hpp"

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
  /// Differs once another environment has taken its place. Empty where its trust does not depend on that.
  std::string identity;
  std::string link;  ///< The link by which it was reached, such as a project's `.venv`; usually empty.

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
  Origin origin;

  bool is_conda() const { return installer == "conda"; }
};

/// The variables that affect loading and discovery. No others are ever kept.
struct Variables {
  StringMap values;
  /// For each variable, the start-up files that mention it, with a digest of those lines.
  std::map<std::string, StringMap> set_in;
  Message doubt;         ///< Why a real terminal might have other values; empty if there is no doubt.
  Strings idle_folders;  ///< The entries of PATH that hold nothing which can affect loading.

  /// The value, or for PATH what is left of it without idle and repeated entries.
  std::string effect_of(const std::string& name, const Strings& also_idle = {}) const;
  /// Whether the variable has the same effect in both.
  bool agrees_with(const Variables& other, const std::string& name) const {
    return effect_of(name, other.idle_folders) == other.effect_of(name, idle_folders);
  }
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
  std::string kernel_driver;  ///< The version of the loaded module, or of Windows' display driver.
  bool wsl = false;
  bool profiling_restricted = false;  ///< The driver says that only administrators may read its counters.
  bool container = false;
  bool gpu_withheld = false;   ///< The host has a GPU, and this container was started without it.
  std::string initramfs_tool;  ///< The name of the program that rebuilds the image from which Linux starts.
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
  std::vector<Toolkit> cudnn;   ///< Those that cuDNN's own installer for Windows put in place.
  std::vector<Copy> strays;     ///< NVIDIA's DLLs that someone put into System32 or a toolkit's bin.
  Strings wsl;                  ///< The names of the WSL distributions.
  std::string default_toolkit;  ///< Where /usr/local/cuda points.
  std::string glibc;
  StringMap cached_libraries;  ///< The NVIDIA entries of the loader's cache, by name.
};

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

/// How the binaries of one package use NumPy's C interface. Files are relative to site-packages.
struct NumpyUse {
  std::string package;
  Strings numpy1_files;    ///< Built with 1.x headers: they refuse NumPy 2.
  Strings pybind11_files;  ///< Built with pybind11 before 2.12: they may misread NumPy 2's arrays.
  std::string floor;       ///< The oldest NumPy that any of its binaries for NumPy 2 accepts.
  std::string floor_file;
  std::string declared;   ///< The versions of NumPy that its metadata asks for: "~=1.19.2".
  bool required = false;  ///< Its metadata asks for NumPy at all.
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

/// How Python starts on Windows, as far as that decides which DLLs it finds.
struct WindowsPython {
  std::string program;    ///< The real one, which a venv's python.exe only starts.
  bool packaged = false;  ///< It is from the Microsoft Store.
  Strings dll_folders;    ///< Those that are given to os.add_dll_directory at every start.
};

/// What an installer's adapter has found out about an environment.
struct InstallerSetup {
  std::string program;    ///< A command that runs it, if one was found.
  std::string lock_file;  ///< That of the project which the environment belongs to.
  StringMap locked;       ///< Its versions, where they are not the installed ones.
  StringMap settings;     ///< Whatever else that adapter needs.
};

/// How the environment can be changed.
struct Tools {
  std::map<std::string, InstallerSetup> installers;  ///< Those that were found, by their names.
  bool externally_managed = false;
  std::string self = "gpuvigil";  ///< A command that runs gpuvigil.
  std::string home;
  std::string user_site;
  std::string variables_file;  ///< Where its Python can be given variables of its own; empty if nowhere.
  std::string startup_file;    ///< Where a line can be added that runs in every new terminal.
  StringMap conda_previous;    ///< The version that conda's last change of a package replaced.
  bool is_stage = false;       ///< Its commands are run by gpuvigil, and not pasted. Not stored.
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

/// Everything that one scan learned, with no judgement.
struct Snapshot {
  Environment environment;
  Platform platform = Platform::Linux;
  Depth depth = Depth::Read;
  bool exists = true;
  std::vector<Unreadable> unreadable;
  bool has_interpreter = true;
  bool assume_gpu = false;
  std::string python_version;
  WindowsPython windows_python;
  Strings site_folders;
  Variables variables;  ///< After the environment's activation.
  std::vector<MistypedEntry> mistyped;
  StringMap misrooted;  ///< The variables that should name a toolkit and name its bin, each with the toolkit.
  Strings newer_folders;  ///< Library folders that a new terminal would have, and this one lacks.
  Machine machine;
  Tools tools;
  std::vector<Package> packages;
  std::vector<Package> conda_packages;
  std::string numpy_version;  ///< Empty without NumPy.
  std::vector<NumpyUse> numpy_uses;
  std::vector<Framework> frameworks;
  std::vector<Extension> extensions;
  std::vector<UnmetRequirement> unmet;
  std::vector<Bound> bounds;                   ///< They serve the blame of this scan, and are not stored.
  std::optional<std::vector<Shadow>> shadows;  ///< Nothing where they were not looked for.
  std::vector<EditableInstall> editables;
  std::optional<BuildTools> build_tools;
  std::vector<LostFiles> lost_files;
  std::vector<SharedFiles> shared_files;
  std::vector<LibraryClash> library_clashes;
  TensorBoard tensorboard;
  std::vector<KernelSpec>
      kernels;               ///< The user's for the machine; for an environment, those in it or named for it.
  Strings leftovers;         ///< The folders that pip set aside and could not delete.
  Strings plugin_leftovers;  ///< Those of them that still register plugins of TensorBoard.
  std::vector<Copy> copies;
  Message probe_doubt;  ///< Why the load probe could not be run, if so.
  std::vector<LoadResult> loads;
  std::vector<RunReport> runs;
  Usage usage;
  Sweep sweep;

  bool on_windows() const { return platform == Platform::Windows; }
  const Framework* framework(const std::string& module) const;
  /// The one whose package has that name.
  const Framework* framework_of(const std::string& name) const;
  /// If not, the snapshot says nothing else that can be believed.
  bool is_readable() const;
  const Extension* extension(const std::string& name) const;
  const Package* package(const std::string& name) const;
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
  /// Whether the system or NVML shows one, whatever CUDA says.
  bool has_gpu() const { return machine.hardware.has_gpu || machine.driver.nvml_gpus > 0; }
  /// Whether a GPU is there to be used, so that failing to use it is a fault.
  bool expects_gpu() const { return assume_gpu || has_gpu() || !machine.driver.gpus.empty(); }
};

}  // namespace gpuvigil
