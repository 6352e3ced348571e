// Choosing among the CUDA builds of one release.
#include "model/messages.hpp"
#include "rules/installers.hpp"
#include "rules/releases.hpp"
#include "rules/rule.hpp"

namespace gpuvigil {
namespace {

bool suits_machine(const TorchVariant& variant, const Driver& driver) {
  const auto runs_on = [&](const Gpu& gpu) {
    return Version(gpu.capability) >= Version(variant.lowest_capability) &&
           Version(gpu.capability)[0] <= Version(variant.highest_capability)[0];
  };
  const Version supported(driver.cuda_version);
  return (supported.empty() || Version(variant.cuda)[0] <= supported[0]) &&
         (driver.gpus.empty() || std::ranges::any_of(driver.gpus, runs_on));
}

std::optional<Fix> torch_build(const Snapshot& snapshot, const Framework& torch) {
  const Version release(Version(torch.version).text(2));
  const auto nearest = [&](const TorchVariant& each) {
    return std::clamp(release, Version(each.from), Version(each.to)).text(2);
  };
  const auto distance = [&](const TorchVariant& each) {
    return std::abs(Version(nearest(each))[1] - release[1]);
  };
  std::optional<TorchVariant> best;
  for (const TorchVariant& each : torch_variants()) {
    if (suits_machine(each, snapshot.machine.driver) && (!best || distance(each) <= distance(*best)))
      best = each;
  }
  if (!best) return std::nullopt;
  const std::string range =
      distance(*best) == 0 ? "==" + before(torch.version, "+") : "==" + nearest(*best) + ".*";
  return Fix{msg("fix.release", {torch.title + " " + nearest(*best), best->cuda}),
             install_torch(snapshot, range, best->name)};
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
  Strings old_parts = framework.module == "jax" ? framework.parts : framework.owners;
  std::erase(old_parts, "jaxlib");
  Requirement wanted{"jax[cuda12]", version};
  if (framework.module == "cupy") wanted = {"cupy-cuda12x", version};
  if (framework.module == "onnxruntime" && !framework.cuda_build) wanted = {"onnxruntime-gpu", version};
  if (!wanted.name.starts_with(framework.module)) return std::nullopt;
  Fix fix{msg("fix.cuda-build", {framework.title})};
  if (framework.cuda_build) fix.summary = msg("fix.release", {framework.label(), "12"});
  if (!old_parts.empty()) fix.commands = uninstall(snapshot, installer, old_parts);
  append(fix.commands, install(snapshot, installer, {wanted}));
  return fix;
}

}  // namespace

std::vector<Command> install_torch(const Snapshot& snapshot, const std::string& range,
                                   const std::string& build) {
  std::vector<Command> commands = install_with_build(snapshot, build);
  for (const std::string name : {"torch", "torchvision", "torchaudio"}) {
    if (snapshot.package(name) != nullptr)
      append(commands.back(), {"--reinstall-package", name, name == "torch" ? name + range : name});
  }

  return commands;
}

std::vector<Fix> suitable_build(const Snapshot& snapshot, const Framework& framework) {
  std::vector<Fix> fixes;
  const Package* package = snapshot.package(framework.package);
  if (package != nullptr && package->installer == "conda") {
    const Package* record = snapshot.conda_source(framework.module == "jax" ? "jaxlib" : framework.package);
    if (!framework.cuda_build && record != nullptr) {
      fixes.push_back(
          {msg("fix.cuda-build", {framework.title}),
           install(snapshot, Installer::Conda, {{record->name, "=" + record->version + "=*cuda*"}})});
    }
  } else if (const auto fix = framework.module == "torch" ? torch_build(snapshot, framework)
                                                          : wheel_build(snapshot, framework)) {
    fixes.push_back(*fix);
  }
  fixes.push_back({msg("fix.guide", {framework.title}), {open_page(snapshot, framework.guide)}});
  return fixes;
}

}  // namespace gpuvigil
