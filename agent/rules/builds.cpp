// Choosing among the CUDA builds of one release.
#include "messages/messages.hpp"
#include "rules/package_actions.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

bool suits_machine(const BuildVariant& variant, const Driver& driver) {
  const auto runs_on = [&](const Gpu& gpu) {
    return Version(gpu.capability) >= Version(variant.lowest_capability) &&
           Version(gpu.capability)[0] <= Version(variant.highest_capability)[0];
  };
  const Version supported(driver.cuda_version);
  return (supported.empty() || Version(variant.cuda)[0] <= supported[0]) &&
         (driver.gpus.empty() || std::ranges::any_of(driver.gpus, runs_on));
}

std::optional<Fix> suitable_variant(const Snapshot& snapshot, const Framework& framework) {
  const Version release(Version(framework.version).text(2));
  const auto nearest = [&](const BuildVariant& each) {
    return std::clamp(release, Version(each.from), Version(each.to)).text(2);
  };
  const auto distance = [&](const BuildVariant& each) {
    return std::abs(Version(nearest(each))[1] - release[1]);
  };
  std::optional<BuildVariant> best;
  for (const BuildVariant& each : build_variants(framework.module)) {
    if (suits_machine(each, snapshot.machine.driver) && (!best || distance(each) <= distance(*best)))
      best = each;
  }
  if (!best) return std::nullopt;
  const std::string range =
      distance(*best) == 0 ? "==" + before(framework.version, "+") : "==" + nearest(*best) + ".*";
  return Fix{msg("fix.release", {framework.title + " " + nearest(*best), best->cuda}),
             install_variant(snapshot, framework.module, range, best->name)};
}

std::optional<Fix> wheel_build(const Snapshot& snapshot, const Framework& framework) {
  const Driver& driver = snapshot.machine.driver;
  const bool takes_13 =
      Version(driver.cuda_version)[0] >= 13 && std::ranges::any_of(driver.gpus, [](const Gpu& gpu) {
        return Version(gpu.capability) >= capabilities_of(Version("13")).first;
      });
  const int built = Version(framework.cuda_version)[0];
  // CUDA 12 is the choice that most drivers and GPUs take.
  if (built == 12 || (built == 13 && takes_13)) return std::nullopt;
  const Installer installer = wheel_installer_of(snapshot, framework.package);
  const std::string version = "==" + before(framework.version, "+");
  const FrameworkProfile& profile = profile_of(framework.module);
  Strings old_parts = profile.core_package.empty() ? framework.owners : framework.parts;
  std::erase(old_parts, profile.core_package);
  const Requirement wanted{framework.cuda_build() ? profile.cuda_12_package : profile.gpu_package, version};
  if (wanted.name.empty()) return std::nullopt;
  Fix fix{msg("fix.cuda-build", {framework.title})};
  if (framework.cuda_build()) fix.summary = msg("fix.release", {framework.label(), "12"});
  if (!old_parts.empty()) fix.actions = uninstall(installer, old_parts);
  append(fix.actions, install(snapshot, installer, {wanted}));
  return fix;
}

}  // namespace

std::vector<Fix> suitable_build(const Snapshot& snapshot, const Framework& framework) {
  const FrameworkProfile& profile = profile_of(framework.module);
  std::vector<Fix> fixes;
  const Package* package = snapshot.package(framework.package);
  if (package != nullptr && package->is_conda()) {
    const Package* record =
        snapshot.conda_source(profile.core_package.empty() ? framework.package : profile.core_package);
    if (!framework.cuda_build() && record != nullptr) {
      fixes.push_back({msg("fix.cuda-build", {framework.title}),
                       install(snapshot, conda_installer(snapshot),
                               {{record->name, "=" + record->version + "=*cuda*"}})});
    }
  } else if (const auto fix = !build_variants(framework.module).empty()
                                  ? suitable_variant(snapshot, framework)
                                  : wheel_build(snapshot, framework)) {
    fixes.push_back(*fix);
  }
  fixes.push_back({msg("fix.guide", {framework.title}), open_page(snapshot, profile.guide)});
  return fixes;
}

}  // namespace gpuvigil
