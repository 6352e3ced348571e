#pragma once

#include <linux/audit.h>

#include "os/process.hpp"

namespace gpuvigil::os {

/// As a seccomp filter is told it.
#ifdef __aarch64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
#endif

/// Confines this process for good, as far as the kernel allows. Safe between fork and exec.
void confine(const Confinement& confinement);

}  // namespace gpuvigil::os
