#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

constexpr const char* machine_variables_key =
    R"(HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\Environment)";
constexpr const char* user_variables_key = R"(HKEY_CURRENT_USER\Environment)";

/// The variables that Windows gives a new terminal. `fixed` are those that the registry does not hold,
/// such as SYSTEMROOT.
Variables registry_variables(os::Disk& disk, StringMap fixed);

/// With each %NAME% replaced that is among the variables, whose names are in upper case.
std::string expand_variables(const std::string& text, const StringMap& variables);

}  // namespace gpuvigil
