#pragma once

#include <string>

#include "binary/binary_file.hpp"

namespace gpuvigil {

/// Which NumPy one binary was compiled for. A file can use both the C interface and pybind11's.
struct NumpyAbi {
  bool needs_numpy1 = false;
  bool old_pybind11 = false;
  std::string floor;  ///< If it was built with NumPy 2's headers: the oldest NumPy it accepts, or "1".
};

/// Tells from the strings that NumPy's headers and pybind11 leave in every binary that uses them.
NumpyAbi numpy_abi_of(const BinaryFile& file);

}  // namespace gpuvigil
