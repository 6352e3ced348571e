#pragma once

#include "model/library.hpp"

/// What a scan learns about packages, beyond their names and versions.
namespace gpuvigil {

/// A package with binaries that link CUDA or a framework.
struct Extension {
  std::string package;
  std::string module;  ///< What is imported; empty if that is not clear.
  std::string host;    ///< The module of the framework that it links or requires, if that is installed.
  bool requires_host = false;
  bool has_other_use = false;  ///< Another of its modules loads, whatever the fault.
  std::string file;            ///< The binary that has the fault.
  std::optional<LinkFault> fault;
  Strings missing;         ///< All of NVIDIA's libraries that it cannot find.
  bool other_abi = false;  ///< It and its host were compiled for different C++ ABIs.
  Strings cuda_releases;   ///< If it ships one binary for each: those that it has.
};

/// A requirement of a framework or an extension, or of what they require, that does not hold.
struct UnmetRequirement {
  std::string package;
  std::string dependency;
  std::string range;
  std::string installed;     ///< Empty if it is not.
  std::string root;          ///< The framework or extension that it matters to.
  bool declared = true;      ///< Otherwise it comes from the tables.
  bool of_an_extra = false;  ///< Only the rules look at extras, so this is not stored.
};

/// The files of a package that are on record and not on disk.
struct LostFiles {
  std::string package;
  Strings files;
  std::string module;  ///< Set if the module itself is among them.
};

/// Packages that have installed different files under the same names.
struct SharedFiles {
  Strings packages;  ///< The one whose files are on disk comes first.
  Strings files;
};

/// A DLL of another package that breaks a framework if one process loads both.
struct LibraryClash {
  std::string framework;  ///< Its module.
  std::string package;
  std::string path;
  std::string version;
  std::optional<LinkFault> fault;  ///< None for a Visual C++ runtime that is too old.
};

/// A requirement that an installed package declares. An empty range accepts any version.
struct Bound {
  std::string package;
  std::string dependency;
  std::string range;
};

/// A requirement that a project declares, or one of its plug-ins.
struct ProjectNeed {
  std::string plugin;  ///< The name of its folder. Empty for the project itself.
  std::string file;
  std::string dependency;
  std::string range;
};

struct Requirements {
  std::vector<UnmetRequirement> unmet;
  std::vector<Bound> bounds;  ///< They serve the blame of this scan, and the history does not keep them.
  std::vector<Bound> optional_bounds;  ///< Likewise: what extras ask of the packages that are installed.
  std::vector<ProjectNeed> needs;      ///< Only at depth `run`.
};

struct Integrity {
  std::vector<LostFiles> lost_files;
  std::vector<SharedFiles> shared_files;
  std::vector<LibraryClash> library_clashes;
  Strings leftovers;         ///< The folders that pip set aside and could not delete.
  Strings plugin_leftovers;  ///< Those of them that still register plugins of TensorBoard.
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

struct Numpy {
  std::string version;  ///< Empty without NumPy.
  std::vector<NumpyUse> uses;
};

}  // namespace gpuvigil
