#pragma once

#include "frameworks/framework.hpp"

namespace gpuvigil {

/// Finds the packages whose binaries link CUDA or a framework, and links each as the loader would, in a
/// process that has imported that framework. The snapshot's frameworks must come from this inspection.
std::vector<Extension> inspect_extensions(Inspection& inspection);

/// On Windows a process holds one DLL of each name. Finds those of other packages that a framework cannot
/// share a process with.
std::vector<LibraryClash> find_library_clashes(const Inspection& inspection);

}  // namespace gpuvigil
