// Prints what the rules' fixes would install, for each library of each CUDA that could be missing and for
// each build that could be proposed. A line is: where (pypi, conda or uv), the platform, and what the
// installer is given.
#include <iostream>
#include <set>

#include "base/paths.hpp"
#include "frameworks/profile.hpp"
#include "frameworks/tables.hpp"
#include "model/names.hpp"
#include "rules/rules.hpp"

namespace gpuvigil {
namespace {

using Lines = std::set<std::string>;

void note_installs(const Snapshot& snapshot, Lines& lines) {
  const auto note = [&](bool conda, const std::vector<Requirement>& wanted) {
    for (const Requirement& each : wanted)
      lines.insert(join({conda ? "conda" : "pypi", name_of(snapshot.platform), each.text()}, " "));
  };
  for (const Finding& finding : judge(snapshot).findings) {
    for (const Fix& fix : finding.fixes) {
      for (const Action& action : fix.actions) {
        if (const auto* install = std::get_if<InstallPackages>(&action))
          note(install->installer.is_conda(), install->wanted);
        if (const auto* create = std::get_if<CreateEnvironment>(&action)) note(true, create->wanted);
      }
    }
  }
}

Snapshot lacking(Platform platform, EnvironmentKind kind, const std::string& cuda,
                 const std::string& component, const std::string& capability) {
  const std::string prefix = platform == Platform::Windows ? R"(C:\env)" : "/env";
  const std::string cudnn = Version(cuda)[0] >= 12 ? "9" : Version(cuda)[0] == 11 ? "8" : "7";
  const StringMap own_suffixes = {
      {"cudnn", cudnn}, {"nccl", "2"}, {"cusparseLt", "0"}, {"nvshmem_host", "3"}, {"cufile", "0"}};
  const std::string name =
      library_file(platform, component,
                   own_suffixes.contains(component) ? own_suffixes.at(component)
                                                    : library_suffix(component, Version(cuda)));
  Snapshot snapshot{
      .environment = {prefix, prefix, "python", kind}, .platform = platform, .assume_gpu = true};
  snapshot.machine.driver.gpus = {{"card", capability}};
  snapshot.frameworks = {
      {.module = "any",
       .package = "any",
       .folder = paths::join(prefix, "site-packages/any"),
       .backend = Backend::Cuda,
       .cuda_version = cuda,
       .cudnn_version = cudnn,
       .libraries = {{component, Need::Operation, name, {{.name = name}}}},
       .search_folders = {paths::join(prefix, "lib"), paths::join(prefix, "Library/bin")}}};
  return snapshot;
}

void note_libraries(Platform platform, const std::string& cuda, Lines& lines) {
  std::string components = "cudart cublas cufft curand cusolver cusparse cudnn cupti nvrtc";
  if (Version(cuda)[0] >= 12) components += " nvJitLink";
  if (Version(cuda)[0] >= 12 && platform == Platform::Linux)
    components += " nccl cusparseLt cufile nvshmem_host";
  for (const std::string& component : split(components, ' ')) {
    for (const EnvironmentKind kind : {EnvironmentKind::Venv, EnvironmentKind::Conda}) {
      for (const char* capability : {"7.0", "8.0"}) {
        if (Version(capability) >= capabilities_of(Version(cuda)).first)
          note_installs(lacking(platform, kind, cuda, component, capability), lines);
      }
    }
  }
}

Lines printable_names() {
  Lines lines;
  for (const Platform platform : {Platform::Linux, Platform::Windows}) {
    for (const char* cuda : {"10.1", "11.0", "11.8", "12.6", "13.5"}) note_libraries(platform, cuda, lines);
  }
  for (const FrameworkProfile& profile : framework_profiles()) {
    Strings names = {profile.gpu_package, profile.cuda_12_package};
    append(names, profile.companions);
    for (const TestedBuild& build : tested_builds(profile.module, Platform::Linux)) {
      if (Version(build.to) >= Version("2.2")) names.push_back(build.gpu_package + "==" + build.to + ".*");
    }
    for (const std::string& name : names) {
      if (!name.empty()) lines.insert("pypi linux " + name);
    }
    for (const BuildVariant& variant : build_variants(profile.module))
      lines.insert("uv linux " + variant.name);
  }
  for (const std::string& backend : uv_backends()) lines.insert("uv linux " + backend);
  for (const int major : {11, 12, 13})
    lines.insert("pypi linux " + nvidia_wheel("nvcc", major, Platform::Linux).name);
  for (const int major : {12, 13})
    lines.insert("pypi linux " + nvidia_wheel("nvinfer", major, Platform::Linux).name);
  return lines;
}

}  // namespace
}  // namespace gpuvigil

int main() {  // NOLINT(bugprone-exception-escape)
  for (const std::string& line : gpuvigil::printable_names()) std::cout << line << '\n';
}
