#include "frameworks/profile.hpp"

namespace gpuvigil {

const std::vector<FrameworkProfile>& framework_profiles() {
#define GPUVIGIL_LIST_PROFILE(module) module##_profile(),
  static const std::vector<FrameworkProfile> all = {GPUVIGIL_FRAMEWORKS(GPUVIGIL_LIST_PROFILE)};
  return all;
}

const FrameworkProfile& profile_of(const std::string& module) {
  static const FrameworkProfile none;
  const FrameworkProfile* found =
      first_where(framework_profiles(), [&](const FrameworkProfile& each) { return each.module == module; });
  return found != nullptr ? *found : none;
}

}  // namespace gpuvigil
