#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/platform.hpp"
#include "base/text.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {

/// The part of the search order that named a place.
enum class Source {
  Loaded,
  Direct,
  Rpath,
  LibraryPath,
  Runpath,
  Cache,
  Default,
  // Windows
  ApiSet,
  KnownDll,
  DllFolder,
  ProgramFolder,
  AddedFolder,
  System,
  CurrentFolder,
  Path
};

enum class SearchResult { Found, Absent, Skipped, Invalid, Shadowed };

/// One place that the loader tries, or would have tried had nothing won before it.
struct SearchStep {
  Source source = Source::Default;
  std::string path;
  SearchResult outcome = SearchResult::Absent;
  Message reason;  ///< For Skipped and Invalid.
};

enum class FaultKind { Missing, Invalid, SymbolVersion, Function, ExecutableStack };

/// Why a library that was found cannot be loaded. The culprit may be far down its dependencies.
struct LinkFault {
  FaultKind kind = FaultKind::Missing;
  std::string name;       ///< The culprit, as it was asked for. Empty for a function that could be anyone's.
  std::string path;       ///< The culprit's file, unless it is missing.
  std::string needed_by;  ///< The file that asked for it.
  Message detail;         ///< What is wrong with the file, or the symbol version or function that it lacks.
  std::string hidden;     ///< A copy further along the search that does not lack it.
};

/// A library that lies where the loader does not look, or under another name.
struct Copy {
  std::string path;
  std::string soname;
  std::string version;
  bool crowded = false;    ///< Its folder holds other software, so it must not go on a search path.
  bool borrowed = false;   ///< It belongs to another Python environment, and may go with it at any time.
  int generation = 0;      ///< The major version of the CUDA that it came with; zero if that is not known.
  std::uint64_t size = 0;  ///< Known only for a copy that another shadows.
};

/// What the loader does when asked for one name.
struct Resolution {
  std::string name;
  std::string path;  ///< Empty if nothing was found.
  std::string real_path;
  std::string soname;   ///< The name that the file was built under.
  std::string version;  ///< As far as the file says.
  std::uint64_t size = 0;
  std::int64_t modified_ms = 0;
  std::optional<LinkFault> fault;
  std::vector<Copy> shadowed;  ///< The copies further along the search.

  // These serve the scan that made them and are not stored.
  std::string requester;
  std::vector<SearchStep> trace;
  Strings delayed;  ///< The DLLs that it loads at their first use.
  std::vector<std::pair<std::string, std::string>> load_order;  ///< Name and path, dependencies first.

  bool loads() const { return !path.empty() && !fault; }
};

/// What a framework loses without a library.
enum class Need {
  Import,     ///< It is linked: the import fails.
  Gpu,        ///< The framework falls back to the CPU.
  Operation,  ///< The GPU is listed, and the process ends at first use.
  Profiling,
  Optional,
  Driver,  ///< The driver's own library, which the driver rules judge.
};

/// An NVIDIA library that a framework asks for.
struct Library {
  std::string component;  ///< "cublas", "cudnn", "cudnn_ops_infer", ...
  Need need = Need::Gpu;
  std::string name;                  ///< The name to supply when it is missing.
  std::vector<Resolution> attempts;  ///< One per name tried, up to the first that loads.
  std::string soname;  ///< Where `name` has no version, the name under which the right file is shipped.

  /// The attempt that decides: the one that loads, else one that found a file, else that for `name`.
  const Resolution& result() const;
};

/// "libcublasLt.so.11" and "cublasLt64_11.dll" give "cublasLt". A name that is not NVIDIA's gives nothing.
std::string component_of(const std::string& file_name);
/// "libcudnn.so.8.9.7" gives "8.9.7", and "cudart64_110.dll" gives "11.0".
std::string suffix_of(const std::string& file_name);
/// The reverse of those two. An empty suffix gives the name without a version.
std::string library_file(Platform platform, const std::string& component, const std::string& suffix);
/// The name of the driver's own library.
std::string driver_file(Platform platform);
/// The file name in a path. That of a DLL of NVIDIA's comes in their spelling, whatever its case on disk.
std::string library_name_in(const std::string& path);
/// What the name of any library fits.
std::string library_pattern(Platform platform);
/// Where NVIDIA's wheels keep their libraries.
inline const char* wheel_library_folder(Platform platform) {
  return platform == Platform::Windows ? "bin" : "lib";
}
/// Intel's OpenMP ends the process when a second copy of it starts.
inline bool is_intel_openmp(const std::string& file_name) { return lower(file_name).starts_with("libiomp5"); }

/// Whether a DLL belongs to Microsoft's Visual C++ runtime, which is no part of Windows.
bool is_visual_cpp_runtime(const std::string& file_name);
/// "cudnn" for each of its parts, and "cublas" for cuBLASLt.
std::string family_of(const std::string& component);

/// The wheel in which NVIDIA ships a component.
struct NvidiaWheel {
  std::string name;
  std::string folder;  ///< Of its libraries, relative to site-packages.
};
NvidiaWheel nvidia_wheel(const std::string& component, int cuda_major, Platform platform);

/// The package in which conda-forge ships a component of CUDA 12 or later; empty if there is none.
std::string conda_package_of(const std::string& component);

/// Whether a package of this name is one that installs the component.
bool provides(const std::string& package, const std::string& component);

}  // namespace gpuvigil
