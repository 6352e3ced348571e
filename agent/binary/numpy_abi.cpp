#include "binary/numpy_abi.hpp"

#include "base/version.hpp"

namespace gpuvigil {

NumpyAbi numpy_abi_of(const BinaryFile& file) {
  if (!file.may_use_python()) return {};

  // Linkers store a string that is the end of another only once, so only the end can be matched.
  // "numpy.core.multiarray failed to import" is mere message text and must not count.
  const auto ends_one = [](const Strings& constants, std::string_view text) {
    return std::ranges::any_of(constants, [&](const std::string& each) { return each.ends_with(text); });
  };
  if (!ends_one(file.constants_with("_ARRAY_API"), "_ARRAY_API")) return {};
  const Strings modules = file.constants_with("multiarray");
  const Strings complaints = file.constants_with("compiled against");

  NumpyAbi abi;
  if (ends_one(modules, "numpy._core._multiarray_umath")) {
    abi.floor = "1";
    for (const std::string& complaint : complaints) {
      if (const Version floor(after(complaint, "(NumPy ")); !floor.empty()) abi.floor = floor.text(2);
    }
    return abi;
  }
  const bool checks_version = std::ranges::any_of(
      complaints, [](const std::string& each) { return contains(each, "module compiled against"); });
  const bool oldest_name = ends_one(modules, "numpy.core.multiarray");
  abi.needs_numpy1 = checks_version && (oldest_name || ends_one(modules, "numpy.core._multiarray_umath"));
  abi.old_pybind11 = oldest_name && !checks_version && file.constants_with("NumpyVersion").empty() &&
                     !file.constants_with("pybind11").empty();
  return abi;
}

}  // namespace gpuvigil
