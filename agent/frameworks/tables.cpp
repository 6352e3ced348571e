#include "frameworks/tables.hpp"

#include "base/assets.hpp"
#include "model/json.hpp"
#include "model/release.hpp"

namespace gpuvigil {
namespace {

Json table(const std::string& name) { return parse_object(asset("schema/tables/" + name + ".json")); }

const Json& cuda_table() {
  static const Json parsed = table("cuda");
  return parsed;
}

/// The last row that starts at or before the version; an empty one if there is none.
Json row_for(const Json& rows, const Version& version) {
  Json found = Json::object();
  for (const Json& row : rows) {
    if (Version(row.value("from", "")) <= version) found = row;
  }
  return found;
}

/// Nothing is assumed of a major version that is newer than the table.
Json cuda_release(const Version& cuda) {
  const Json row = row_for(cuda_table().at("releases"), cuda);
  return Version(row.value("from", ""))[0] == cuda[0] ? row : Json::object();
}

}  // namespace

std::string library_suffix(const std::string& component, const Version& cuda) {
  const std::string suffix = row_for(cuda_table().at("generations"), cuda)
                                 .value("suffixes", Json::object())
                                 .value(family_of(component), "{cuda}");
  return replace_all(replace_all(suffix, "{cuda}", cuda.text(2)), "{major}", cuda.text(1));
}

Version cuda_of_cupti(const std::string& file_name) {
  Version suffix(suffix_of(file_name));
  return suffix[0] < 2000 ? suffix : Version(cuda_table().at("cupti").value(suffix.text(2), ""));
}

std::string least_driver(const Version& cuda, Platform platform) {
  return cuda_release(cuda).value(name_of(platform), "");
}

std::pair<Version, Version> capabilities_of(const Version& cuda) {
  const Json row = cuda_release(cuda);
  return {Version(row.value("lowest", "")), Version(row.value("highest", ""))};
}

std::vector<TestedBuild> tested_builds(const std::string& module, Platform platform) {
  const Json all = table(module);
  std::vector<TestedBuild> builds;
  for (const Json& row : all.value("builds", Json::array())) {
    const bool windows = platform == Platform::Windows;
    if (windows && Version(row.value("from", "")) > Version(all.value("last_for_windows", "9999"))) break;
    const Strings python =
        row.at(windows && row.contains("windows_python") ? "windows_python" : "python").get<Strings>();
    const Strings capability = row.at("capability").get<Strings>();
    builds.push_back({row.value("from", ""), row.value("to", ""), row.value("cuda", ""),
                      row.value("cudnn", ""), row.value("tensorrt", ""), python[0], python[1], capability[0],
                      capability[1], row.value("package", module), row.value("limits", Strings())});
  }
  return builds;
}

TestedBuild tested_build(const std::string& module, const Version& release) {
  const Version series(release.text(2));
  for (const TestedBuild& build : tested_builds(module, Platform::Linux)) {
    if (series >= Version(build.from) && series <= Version(build.to)) return build;
  }
  return {};
}

std::vector<BuildVariant> build_variants(const std::string& module) {
  const Json all = table(module);
  std::vector<BuildVariant> variants;
  for (const Json& row : all.value("variants", Json::array())) {
    const Strings capability = row.at("capability").get<Strings>();
    variants.push_back({row.value("name", ""), row.value("cuda", ""), row.value("from", ""),
                        row.value("to", ""), capability[0], capability[1]});
  }
  return variants;
}

std::vector<Defect> known_defects(const std::string& module) {
  const Json all = table("defects");
  std::vector<Defect> defects;
  for (const Json& row : all.at("defects")) {
    if (row.value("framework", "") != module) continue;
    defects.push_back({row.value("component", ""), row.value("versions", ""), row.value("good", ""),
                       row.value("effect", "") == "wrong-numbers"});
  }
  return defects;
}

bool needs_exact_cuda(const std::string& package, const std::string& version) {
  const std::string range = table("defects").at("exact_cuda").value(package, "");
  return !range.empty() && satisfies(version, range);
}

std::string profile_plugin_range(const Version& tensorflow) {
  return row_for(table("tensorboard").at("profile_plugin"), tensorflow).value("range", "");
}

Strings uv_backends() { return table("torch").at("uv_backends").get<Strings>(); }

Version first_cudnn_without(const Version& capability) {
  for (const Json& row : cuda_table().at("cudnn")) {
    if (capability < Version(row.value("lowest", ""))) return Version(row.value("from", ""));
  }
  return Version("");
}

}  // namespace gpuvigil
