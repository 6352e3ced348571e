#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/text.hpp"

namespace gpuvigil {

/// The part of the search order that named a place.
enum class Source { Loaded, Direct, Rpath, LibraryPath, Runpath, Cache, Default };

enum class Outcome { Found, Absent, Skipped, Invalid, Shadowed };

/// One place that the loader tries, or would have tried had nothing won before it.
struct SearchStep {
  Source source = Source::Default;
  std::string path;
  Outcome outcome = Outcome::Absent;
  std::string reason;  ///< For Skipped and Invalid.
};

enum class FaultKind { Missing, Invalid, SymbolVersion };

/// Why a library that was found cannot be loaded. The culprit may be far down its dependencies.
struct LinkFault {
  FaultKind kind = FaultKind::Missing;
  std::string name;       ///< The culprit, as it was asked for.
  std::string path;       ///< The culprit's file, unless it is missing.
  std::string needed_by;  ///< The file that asked for it.
  std::string detail;     ///< What is wrong with the file, or the symbol version that it lacks.
};

/// What the loader does when asked for one name.
struct Resolution {
  std::string name;
  std::string path;  ///< Empty if nothing was found.
  std::string real_path;
  std::string soname;
  std::uint64_t size = 0;
  std::int64_t modified_ms = 0;
  std::optional<LinkFault> fault;

  // These serve the scan that made them and are not stored.
  std::string requester;
  std::vector<SearchStep> trace;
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

  /// The attempt that decides: the one that loads, else one that found a file, else that for `name`.
  const Resolution& result() const;
};

/// A library that lies where the loader does not look, or under another name.
struct Copy {
  std::string path;
  std::string soname;
  bool crowded = false;   ///< Its folder holds other software, so it must not go on a search path.
  bool borrowed = false;  ///< It belongs to another Python environment, and may go with it at any time.
  int generation = 0;     ///< The major version of the CUDA that it came with; zero if that is not known.
};

/// "libcublasLt.so.11" gives "cublasLt". A name that is not one of NVIDIA's gives nothing.
std::string component_of(const std::string& file_name);
/// "libcudnn.so.8.9.7" gives "8.9.7".
std::string suffix_of(const std::string& file_name);
/// Whether a package of this name is one that installs the component.
bool provides(const std::string& package, const std::string& component);

}  // namespace gpuvigil
